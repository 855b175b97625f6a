#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <systemc>

#include "runtime/support/time.h"

namespace mlasim {

inline sc_core::sc_time to_sc_time(Duration span) {
  return sc_core::sc_time::from_value(span.count());
}
inline Duration to_duration(const sc_core::sc_time& span) {
  return Duration{static_cast<Duration::rep>(span.value())};
}

/// A SystemC simulation context of its own, so that a process can elaborate one chip after
/// another. It outlives the modules that are built while it exists.
class Kernel {
public:
  Kernel();
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  [[nodiscard]] Time now() const { return to_duration(context_->time_stamp()); }

  void elaborate();
  /// Runs up to and including `limit`, or with kNever until no work is left. Returns whether it
  /// was paused. An exception from a process comes out here.
  bool run(Time limit);
  void pause();

  // Alarms are never cancelled, so SystemC's own queue cannot say whether work is left.
  void work_added() { ++work_; }
  void work_done() { --work_; }

  /// Runs the body of a process.
  template <typename Body> void process(Body body) {
    try {
      body();
    } catch (...) {
      failure_ = std::current_exception();
      pause();
    }
    if (work_ == 0 && stops_when_idle_) {
      sc_core::sc_pause();
    }
  }

private:
  sc_core::sc_simcontext* outer_context_;
  std::unique_ptr<sc_core::sc_simcontext> context_;
  std::uint64_t work_ = 0;
  bool stops_when_idle_ = false;
  bool paused_ = false;
  std::exception_ptr failure_;
};

/// A module with one method process, which runs when its next piece of work is due. It may also
/// run when nothing is. There are no thread processes, so any host thread can drive the kernel.
class TimedModule : public sc_core::sc_module {
public:
  TimedModule(const sc_core::sc_module_name& module_name, Kernel& kernel);

protected:
  [[nodiscard]] Kernel& kernel() const { return kernel_; }

  void wake_by(Time when) {
    if (when < (armed_ == 0 ? kNever : times_[armed_ - 1])) {
      arm(when);
    }
  }
  /// Does what is due, and returns when to be called next.
  virtual Time on_wake(Time now) = 0;

private:
  SC_HAS_PROCESS(TimedModule);
  void arm(Time when);
  void wake();

  // SystemC keeps an overridden notification until its time comes, which for a time-out is long.
  // So an earlier wake-up takes another event, and leaves the later one pending.
  static constexpr std::size_t kAlarms = 4;
  std::array<sc_core::sc_event, kAlarms> alarms_;
  std::array<Time, kAlarms> times_{}; ///< Descending.
  std::size_t armed_ = 0;
  Kernel& kernel_;
};

} // namespace mlasim
