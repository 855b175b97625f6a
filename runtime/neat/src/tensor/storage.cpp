#include <cstdlib>
#include <new>

#include "pipeline/TensorStorage.h"

namespace simaai::neat {

Mapping::Mapping(Mapping&& other) noexcept { *this = std::move(other); }

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  if (this == &other) {
    return *this;
  }
  if (const auto finish = std::exchange(unmap, std::exchange(other.unmap, nullptr))) {
    finish();
  }
  data = std::exchange(other.data, nullptr);
  size_bytes = std::exchange(other.size_bytes, 0);
  keepalive = std::move(other.keepalive);
  return *this;
}

Mapping::~Mapping() {
  if (unmap) {
    unmap();
  }
}

Mapping TensorBuffer::map(MapMode mode) const {
  Mapping mapping;
  mapping.data = data;
  mapping.size_bytes = size_bytes;
  if (map_fn) {
    mapping = map_fn(mode);
  }
  if (!mapping.keepalive) {
    mapping.keepalive = holder;
  }
  return mapping;
}

std::shared_ptr<TensorBuffer> make_cpu_owned_storage(std::size_t size_bytes) {
  constexpr std::size_t kLineBytes = 64;
  // calloc leaves large blocks untouched, where an aligned allocation would need a memset.
  std::size_t room = size_bytes + kLineBytes;
  void* start = room > size_bytes ? std::calloc(room, 1) : nullptr;
  if (start == nullptr) {
    throw std::bad_alloc();
  }
  std::shared_ptr<void> block(start, std::free);
  std::align(kLineBytes, size_bytes, start, room);
  auto storage = make_cpu_external_storage(start, size_bytes, {block, start});
  storage->kind = StorageKind::CpuOwned;
  return storage;
}

std::shared_ptr<TensorBuffer> make_cpu_external_storage(void* data, std::size_t size_bytes,
                                                        std::shared_ptr<void> holder,
                                                        bool /*read_only*/) {
  auto storage = std::make_shared<TensorBuffer>();
  storage->kind = StorageKind::CpuExternal;
  storage->size_bytes = size_bytes;
  storage->holder = std::move(holder);
  storage->data = data;
  return storage;
}

} // namespace simaai::neat
