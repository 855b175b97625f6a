#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/driver/op.h"

namespace mlasim {

enum class Fault : std::uint8_t { None, Fail, Hang, Late, LostInterrupt };

/// The jobs that --fault has doomed.
class FaultPlan {
public:
  /// Each text is KIND[@N]; N counts a unit's jobs from 1. Throws InputError. It passes over
  /// `alloc`, which is the memory's.
  explicit FaultPlan(const std::vector<std::string>& texts);

  /// Counts a job of this unit, and tells its fate.
  Fault next_job(Unit unit) {
    const std::uint64_t job = ++jobs_[static_cast<std::size_t>(unit)];
    return planned_.empty() ? Fault::None : fate_of(unit, job);
  }

  /// A sentence for each fault whose job never came.
  [[nodiscard]] std::vector<std::string> unused() const;

private:
  struct Planned {
    Unit unit = Unit::Mla;
    Fault fault = Fault::None;
    std::uint64_t job = 1;
    std::string text;
  };

  static Planned parse(const std::string& text);
  [[nodiscard]] Fault fate_of(Unit unit, std::uint64_t job) const;

  std::vector<Planned> planned_;
  std::array<std::uint64_t, kUnitCount> jobs_{};
};

} // namespace mlasim
