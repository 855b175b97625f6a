#pragma once

#include <cstdint>

#include "runtime/driver/job.h"

namespace mlasim {

enum class MemoryKind : std::uint8_t { Dram, Ocm };
inline constexpr std::size_t kMemoryKinds = 2;

/// Rounds a count that is not negative, without a call into the maths library.
constexpr Duration nanoseconds(double count) {
  return Duration{static_cast<Duration::rep>(2 * count + 1) / 2};
}

struct Transfer {
  std::uint64_t bytes = 0;
  MemoryKind memory = MemoryKind::Dram;
};

/// What a piece of work asks of a unit. With the memory system to itself it takes the fetch, and
/// then the longer of `busy` and `beside`.
struct Demand {
  Transfer fetch;
  Duration busy{};
  Duration on_cores{}; ///< The part of `busy` that needs the CVU's cores, which tasks share.
  Transfer beside;
  double ports = 1; ///< Its transfers may go at this many times a lane's rate.
  bool whole_unit = false;
  std::uint32_t model = 0; ///< The MLA pays to change it; 0 is none.
};

/// The descriptor of one piece of work. Its submitter keeps it in place until it has ended.
struct Task {
  Demand demand;
  WorkTag tag;
  NameId stream = 0;
  int priority = 0;

  // Set by the unit.
  Time queued{};
  Time started{};
};

/// The software that runs on the modelled hardware.
class Firmware {
public:
  virtual ~Firmware() = default;

  virtual void on_start(Unit unit, Task& task) = 0;
  virtual void on_end(Unit unit, Task& task) = 0;
  /// The A65 can begin to handle an accelerator's interrupt for `task` after `delay`.
  virtual void on_interrupt(Task& task, Duration delay) = 0;
};

} // namespace mlasim
