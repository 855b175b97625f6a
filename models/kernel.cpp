#include "models/kernel.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

// The SystemC library refers to this from a main() of its own, which the program's hides.
int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace mlasim {
namespace {

bool kernel_exists = false;

/// The program's output is its own, so only a fault of the model is heard of.
void report_quietly(const sc_core::sc_report& report, const sc_core::sc_actions& /*actions*/) {
  if (report.get_severity() >= sc_core::SC_ERROR) {
    throw std::logic_error(report.what());
  }
}

} // namespace

/// Holds the process, which yields to SystemC's scheduler at the end of each quantum.
class Kernel::QuantumKeeper final : public sc_core::sc_module {
public:
  QuantumKeeper(const sc_core::sc_module_name& module_name, Kernel& kernel)
      : sc_module(module_name), kernel_(kernel) {
    SC_METHOD(run_quantum);
    sensitive << resume_;
    dont_initialize();
  }

  void resume_at(Time when) {
    if (when != kNever) {
      resume_.notify(to_sc_time(when) - sc_core::sc_time_stamp());
    }
  }

private:
  SC_HAS_PROCESS(QuantumKeeper);
  static constexpr Duration kQuantum = std::chrono::milliseconds(10);

  void run_quantum() {
    try {
      resume_at(kernel_.run_ahead(later_by(to_duration(sc_core::sc_time_stamp()), kQuantum)));
    } catch (...) {
      kernel_.failure_ = std::current_exception();
    }
  }

  Kernel& kernel_;
  sc_core::sc_event resume_;
};

Kernel::Kernel() : outer_context_(sc_core::sc_get_curr_simcontext()) {
  if (std::exchange(kernel_exists, true)) {
    throw std::logic_error("only one chip can exist at a time");
  }
  sc_core::sc_report_handler::set_handler(report_quietly);
  context_ = std::make_unique<sc_core::sc_simcontext>();
  sc_core::sc_curr_simcontext = context_.get();
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
  keeper_ = std::make_unique<QuantumKeeper>("quantum_keeper", *this);
}

Kernel::~Kernel() {
  keeper_.reset();
  context_.reset();
  sc_core::sc_curr_simcontext = outer_context_;
  kernel_exists = false;
}

void Kernel::elaborate() { context_->initialize(true); }

bool Kernel::run(Time limit) {
  paused_ = false;
  limit_ = limit;
  if (const Time first = next_wake(); first != kNever) {
    keeper_->resume_at(first);
    sc_core::sc_start();
  }
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  if (!paused_ && limit != kNever) {
    now_ = std::max(now_, limit);
  }
  return paused_;
}

Kernel::Alarm& Kernel::add_alarm(TimedModule& module) {
  return alarms_.at(modules_++) = {.module = &module};
}

inline Time Kernel::next_wake() const {
  Time first = kNever;
#pragma GCC unroll kTimedModules
  for (const Alarm& alarm : alarms_) {
    first = std::min(first, alarm.due);
  }
  return paused_ || first > limit_ ? kNever : first;
}

/// Wakes the modules that are due before `quantum_end`, and returns the time of the next.
Time Kernel::run_ahead(Time quantum_end) {
  Time next = next_wake();
  for (; next < quantum_end; next = next_wake()) {
    now_ = next;
#pragma GCC unroll kTimedModules
    for (const Alarm& alarm : alarms_) {
      if (alarm.due == next) {
        alarm.module->on_wake(next);
      }
    }
  }
  return next;
}

} // namespace mlasim
