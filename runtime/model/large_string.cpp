#include "runtime/model/large_string.h"

#include <memory>
#include <sys/mman.h>

namespace mlasim {

std::string large_string(std::size_t size) {
  constexpr std::size_t kHugePageBytes = 2U << 20U;
  std::string bytes;
  bytes.reserve(size);
  void* start = bytes.data();
  if (std::size_t room = size; std::align(kHugePageBytes, kHugePageBytes, start, room) != nullptr) {
    ::madvise(start, room - room % kHugePageBytes, MADV_HUGEPAGE);
  }
  bytes.resize(size);
  return bytes;
}

} // namespace mlasim
