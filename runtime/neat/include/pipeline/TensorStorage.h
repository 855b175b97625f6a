#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

// Where a tensor's bytes are, and how the CPU gets at them.
namespace simaai::neat {

enum class DeviceType { CPU = 0, SIMA_APU, SIMA_CVU, SIMA_MLA, UNKNOWN };

struct Device {
  DeviceType type = DeviceType::CPU;
  int id = 0;
};

/// Device memory has the kind GstSample, as on a board, although no GStreamer is involved.
enum class StorageKind { CpuOwned = 0, CpuExternal, GstSample, DeviceHandle, Unknown };

enum class TensorMemory { EV74 = 0, CPU, MLA, A65, Auto };
using Memory = TensorMemory;

enum class MapMode { Read = 0, Write, ReadWrite };

/// The CPU's access to some storage. Stores to device memory are flushed when it ends.
struct Mapping {
  void* data = nullptr;
  std::size_t size_bytes = 0;
  std::function<void()> unmap;
  std::shared_ptr<void> keepalive;

  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();
};

struct Segment {
  std::string name;
  std::size_t size_bytes = 0;
};

struct TensorBuffer {
  StorageKind kind = StorageKind::Unknown;
  Device device{};
  std::size_t size_bytes = 0;
  std::shared_ptr<void> holder;
  /// The bare address. In device memory, using it skips the cache maintenance that map() does.
  void* data = nullptr;
  std::function<Mapping(MapMode)> map_fn;
  std::uint64_t sima_mem_target_flags = 0;
  std::uint64_t sima_mem_flags = 0;
  std::vector<Segment> sima_segments;

  Mapping map(MapMode mode) const;
};
using Storage = TensorBuffer;

/// Zeroed, and aligned to a cache line.
std::shared_ptr<TensorBuffer> make_cpu_owned_storage(std::size_t size_bytes);

/// Borrows `data`, which must last as long as `holder`. As on a board, only Tensor::read_only
/// guards against stores.
std::shared_ptr<TensorBuffer> make_cpu_external_storage(void* data, std::size_t size_bytes,
                                                        std::shared_ptr<void> holder = {},
                                                        bool read_only = true);

} // namespace simaai::neat
