#pragma once

namespace simaai::neat {

enum class MemoryContract {
  RequireSystemMemoryMappable = 0,
  PreferDeviceZeroCopy,
  AllowEitherButReport,
};

enum class CapsMemory { Any = 0, SystemMemory };

} // namespace simaai::neat
