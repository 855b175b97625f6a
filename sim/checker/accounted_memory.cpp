#include "sim/checker/accounted_memory.h"

#include <fmt/core.h>

#include "models/platform.h"
#include "runtime/support/input_error.h"
#include "runtime/support/text.h"

namespace mlasim {
namespace {

/// The numbers, from 1, of the allocations that `alloc@N` makes fail.
std::vector<std::int64_t> failing_requests(const std::vector<std::string>& faults) {
  std::vector<std::int64_t> numbers;
  for (const std::string& fault : faults) {
    const std::vector<std::string> parts = split(fault, '@');
    if (lower_case(parts.front()) != "alloc") {
      continue;
    }
    try {
      numbers.push_back(parts.size() == 1 ? 1 : parse_integer(parts[1]));
      if (parts.size() > 2 || numbers.back() < 1) {
        throw InputError("write alloc@N, where N counts allocations from 1");
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--fault {}: {}", fault, error.what()));
    }
  }
  return numbers;
}

} // namespace

AccountedMemory::AccountedMemory(const MemoryContext& context)
    : events_(context.events), names_(context.names),
      tracker_(context.tracker), heaps_{HeapAllocator(context.platform.memory.contiguous_bytes),
                                        HeapAllocator(context.platform.memory.ocm_bytes),
                                        HeapAllocator(context.platform.memory.mla_bytes)},
      failing_requests_(failing_requests(context.faults)) {}

BufferId AccountedMemory::allocate(const AllocationRequest& request) {
  if (std::ranges::find(failing_requests_, ++requests_) != failing_requests_.end()) {
    return 0;
  }
  const std::uint64_t size = std::max<std::uint64_t>(request.size, 1);
  const NameId owner = names_.intern(request.owner);
  HeapAllocator& heap = heaps_[static_cast<std::size_t>(request.heap)];
  const std::optional<std::uint64_t> offset = heap.take(size);
  if (!offset) {
    record(AllocationRefused{size, request.heap, heap.capacity(), owner, request.site});
    return 0;
  }
  const BufferId buffer = ++last_buffer_;
  placements_[buffer] = {request.heap, *offset, size};
  record(BufferAllocated{buffer, size, request.heap, request.cached, owner, request.site});
  return buffer;
}

void AccountedMemory::deallocate(BufferId buffer, Site site) {
  const Placement& place = placement(buffer);
  heaps_[static_cast<std::size_t>(place.heap)].give_back(place.offset, place.size);
  placements_.erase(buffer);
  record(BufferFreed{buffer, site});
}

void AccountedMemory::flush(const Region& region) {
  events_.emit(CacheMaintained{CacheMaintained::Action::Flush, region});
}

void AccountedMemory::invalidate(const Region& region) {
  events_.emit(CacheMaintained{CacheMaintained::Action::Invalidate, region});
}

void AccountedMemory::finish_program() {
  for (const std::int64_t number : failing_requests_) {
    if (number > requests_) {
      events_.emit(Finding{"unused-option", Severity::Warning,
                           fmt::format("--fault alloc@{} never struck: the run made {} allocations",
                                       number, requests_)});
    }
  }
}

std::uint64_t AccountedMemory::peak_bytes(Heap heap) const {
  return heaps_[static_cast<std::size_t>(heap)].peak();
}

std::uint64_t AccountedMemory::capacity_bytes(Heap heap) const {
  return heaps_[static_cast<std::size_t>(heap)].capacity();
}

} // namespace mlasim
