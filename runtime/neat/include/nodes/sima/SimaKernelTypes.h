#pragma once

namespace simaai::neat {

/// The unit that runs a kernel. Nothing falls back to the other one.
enum class SimaKernelTarget { A65, EV74 };

} // namespace simaai::neat
