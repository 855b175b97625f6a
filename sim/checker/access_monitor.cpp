#include "sim/checker/access_monitor.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

namespace mlasim {
namespace {

/// How far outside a mapping an access still counts as meant for it. A loop that runs further
/// meets memory that belongs to nothing, and crashes as it would on a board.
constexpr std::int64_t kReachBefore = AddressZone::kSpacing / 8;
constexpr std::int64_t kReachAfter = AddressZone::kSpacing / 2;

/// A search reads ahead by less than this, so it has used stale bytes if all of these are.
bool surely_stale(const BufferState& state, std::uint64_t offset) {
  constexpr std::uint64_t kReadAhead = 256;
  const ByteRange around =
      ByteRange{offset - std::min(offset, kReadAhead), offset + kLineBytes}.within(state.whole());
  return offset < state.origin.size && state.stale.bytes_in(around) == around.size();
}

} // namespace

AccessMonitor::AccessMonitor(const RecordEvent& record, std::function<Site()> capture_site)
    : record_(record), capture_site_(std::move(capture_site)) {}

AccessMonitor::~AccessMonitor() {
  unsettled_.clear();
  settle();
}

std::byte* AccessMonitor::map(CheckedBuffer& buffer) {
  std::byte* const base = buffer.map(zone_);
  mappings_[base] = {++last_mapping_, base, buffer.images().extent(), &buffer,
                     buffer.images().cpu()};
  return base;
}

void AccessMonitor::unmap(std::byte* address, MappingEnded::Cause cause, Site site) {
  Mapping& mapping = mappings_.at(address);
  mapping.buffer->unmap(address, zone_);
  record_(MappingEnded{mapping.id, mapping.buffer->state().origin.buffer, cause, site});
  mapping.buffer = nullptr;
  ended_.push_back(mapping);
  if (ended_.size() > kHistoryLength) {
    const auto oldest = mappings_.find(ended_.front().base);
    if (oldest != mappings_.end() && oldest->second.id == ended_.front().id) {
      mappings_.erase(oldest);
    }
    ended_.pop_front();
    has_forgotten_ = true;
  }
}

void AccessMonitor::settle() {
  for (CheckedBuffer* buffer : unsettled_) {
    buffer->settle();
  }
  unsettled_.clear();
  for (std::byte* page : stand_ins_) {
    munmap(page, kPageBytes);
  }
  stand_ins_.clear();
}

std::optional<AccessMonitor::Mapping> AccessMonitor::find(const std::byte* address) const {
  if (!in_program_zone(address)) {
    return std::nullopt;
  }
  if (auto nearest = mappings_.upper_bound(address + kReachBefore); nearest != mappings_.begin()) {
    const Mapping& mapping = (--nearest)->second;
    if (address < mapping.base + mapping.extent + kReachAfter) {
      return mapping;
    }
  }
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  if (has_forgotten_ && zone_.has_passed(number)) {
    return Mapping{.base = reinterpret_cast<std::byte*>(round_down(number, kPageBytes))};
  }
  return std::nullopt;
}

/// Maps pages wherever these bytes, counted from `base`, have none.
void AccessMonitor::provide(std::byte* base, const Mapping& mapping, std::int64_t offset,
                            std::size_t size) {
  constexpr auto kPage = static_cast<std::int64_t>(kPageBytes);
  const auto extent = static_cast<std::int64_t>(mapping.extent);
  const std::int64_t end = offset + static_cast<std::int64_t>(
                                        std::min<std::size_t>(size, extent + kReachAfter - offset));
  for (std::int64_t page = offset & -kPage; page < end; page += kPage) {
    const bool inside = page >= 0 && page < extent;
    if ((inside && mapping.buffer != nullptr) ||
        mmap(base + page, kPageBytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
      continue;
    }
    stand_ins_.push_back(base + page);
    if (inside) {
      // A kept pointer shows the slot's present frame. The copy fails if the buffer is freed.
      const iovec to{base + page, kPageBytes};
      const iovec from{const_cast<std::byte*>(mapping.image) + page, kPageBytes};
      process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    }
  }
}

std::byte* AccessMonitor::unguarded(std::byte* address, std::size_t size) {
  const std::optional<Mapping> mapping = find(address);
  if (!mapping) {
    return address;
  }
  const std::int64_t offset = address - mapping->base;
  std::byte* const base =
      mapping->buffer != nullptr ? mapping->buffer->images().cpu() : mapping->base;
  provide(base, *mapping, offset, size);
  return base + offset;
}

void AccessMonitor::observe(const std::byte* address, std::size_t size, bool writes) {
  const std::optional<Mapping> mapping = find(address);
  if (!mapping || size == 0) {
    return;
  }
  const auto offset = static_cast<std::uint64_t>(address - mapping->base);
  if (mapping->buffer == nullptr) {
    record_(EndedMappingAccessed{mapping->id, offset, size, writes, capture_site_()});
    return;
  }
  ByteRange range{offset, offset + size};
  if (!writes) {
    // A vector load may overhang the last byte harmlessly, as long as it stays on the page.
    const ByteRange whole = mapping->buffer->state().whole();
    if (size <= kLineBytes && offset < whole.end && range.end <= mapping->extent) {
      range = range.within(whole);
    }
    mapping->buffer->close_pages(range); // The bytes may have been overwritten unobserved.
  }
  if (mapping->buffer->is_notable(range, writes)) {
    mapping->buffer->access(
        CpuAccessed{{mapping->buffer->state().origin.buffer, offset, range.end - offset},
                    writes,
                    capture_site_()});
  }
}

std::ptrdiff_t AccessMonitor::trap(const FaultingInstruction& instruction, std::byte* fault) {
  const Mapping mapping = find(fault).value_or(Mapping{});
  CheckedBuffer* const buffer = mapping.buffer;
  const auto offset_of = [&](const std::byte* at) { return std::uint64_t(at - mapping.base); };
  const auto observe_spans = [&](bool writes) {
    for (const auto& [address, size] : instruction.spans) {
      observe(address, size, writes);
    }
  };
  if (buffer == nullptr || offset_of(fault) >= mapping.extent) {
    observe_spans(instruction.writes);
    provide(mapping.base, mapping, fault - mapping.base, 1);
    return 0;
  }

  if (std::ranges::find(unsettled_, buffer) == unsettled_.end()) {
    unsettled_.push_back(buffer);
  }
  const auto [first, size] =
      instruction.spans.empty() ? FaultingInstruction::Span{fault, 1} : instruction.spans.front();
  const ByteRange range{offset_of(first), offset_of(first) + size};
  const bool displaced = instruction.form == FaultingInstruction::Form::Operand &&
                         buffer->may_trap(range, instruction.writes);
  if (instruction.reads &&
      (!instruction.speculative || surely_stale(buffer->state(), range.begin))) {
    observe_spans(false);
  }
  // The comparison of an open page finds the store, but cannot say where it was made.
  if (instruction.writes && (displaced || buffer->state().flight_over(range) != nullptr)) {
    observe_spans(true);
  }
  if (!displaced) {
    buffer->open_page(offset_of(fault), instruction.writes);
    return 0;
  }
  return unguarded(first, size) - first;
}

} // namespace mlasim
