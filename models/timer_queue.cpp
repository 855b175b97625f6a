#include "models/timer_queue.h"

#include <utility>

namespace mlasim {
namespace {

constexpr unsigned kSlotBits = 32;

constexpr auto kFiresBefore = [](const auto& left, const auto& right) {
  return left.when != right.when ? left.when < right.when : left.sequence < right.sequence;
};

} // namespace

Clock::TimerId TimerQueue::add(Time when, Callback due) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].due = std::move(due);
  heap_.emplace_back();
  settle(heap_.size() - 1, {when, added_++, slot});
  return std::uint64_t{slots_[slot].generation} << kSlotBits | (slot + 1);
}

void TimerQueue::remove(Clock::TimerId timer) {
  const std::uint32_t slot = static_cast<std::uint32_t>(timer) - 1;
  if (slot < slots_.size() && slots_[slot].generation == timer >> kSlotBits) {
    take(slots_[slot].position);
  }
}

Callback TimerQueue::pop() { return take(0); }

Callback TimerQueue::take(std::size_t position) {
  const std::uint32_t slot = heap_[position].slot;
  ++slots_[slot].generation;
  free_slots_.push_back(slot);
  const Entry last = heap_.back();
  heap_.pop_back();
  if (position < heap_.size()) {
    settle(position, last);
  }
  return std::exchange(slots_[slot].due, nullptr);
}

/// Puts `entry` in the hole at `position`, which moves up or down to keep the heap's order.
void TimerQueue::settle(std::size_t position, Entry entry) {
  const auto fill_from = [&](std::size_t other) {
    heap_[position] = heap_[other];
    slots_[heap_[position].slot].position = position;
    position = other;
  };
  while (position > 0 && kFiresBefore(entry, heap_[(position - 1) / 2])) {
    fill_from((position - 1) / 2);
  }
  for (std::size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && kFiresBefore(heap_[child + 1], heap_[child])) {
      ++child;
    }
    if (!kFiresBefore(heap_[child], entry)) {
      break;
    }
    fill_from(child);
  }
  heap_[position] = entry;
  slots_[entry.slot].position = position;
}

} // namespace mlasim
