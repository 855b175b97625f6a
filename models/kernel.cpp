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

Kernel::Kernel() : outer_context_(sc_core::sc_get_curr_simcontext()) {
  if (std::exchange(kernel_exists, true)) {
    throw std::logic_error("only one chip can exist at a time");
  }
  sc_core::sc_report_handler::set_handler(report_quietly);
  context_ = std::make_unique<sc_core::sc_simcontext>();
  sc_core::sc_curr_simcontext = context_.get();
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
}

Kernel::~Kernel() {
  context_.reset();
  sc_core::sc_curr_simcontext = outer_context_;
  kernel_exists = false;
}

void Kernel::elaborate() { context_->initialize(true); }

bool Kernel::run(Time limit) {
  paused_ = false;
  stops_when_idle_ = limit == kNever;
  if (!stops_when_idle_) {
    if (limit > now()) {
      sc_core::sc_start(to_sc_time(limit - now()));
    }
    // sc_start stops short of what is due exactly at its end.
    while (!paused_ && context_->pending_activity_at_current_time()) {
      sc_core::sc_start(sc_core::SC_ZERO_TIME);
    }
  } else if (work_ != 0) {
    sc_core::sc_start();
  }
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  return paused_;
}

void Kernel::pause() {
  paused_ = true;
  sc_core::sc_pause();
}

TimedModule::TimedModule(const sc_core::sc_module_name& module_name, Kernel& kernel)
    : sc_module(module_name), kernel_(kernel) {
  SC_METHOD(wake);
  for (const sc_core::sc_event& alarm : alarms_) {
    sensitive << alarm;
  }
  dont_initialize();
}

void TimedModule::arm(Time when) {
  armed_ = std::min(armed_ + 1, kAlarms);
  times_[armed_ - 1] = when;
  alarms_[armed_ - 1].notify(to_sc_time(when - kernel_.now()));
}

void TimedModule::wake() {
  const Time now = kernel_.now();
  --armed_;
  // If the work throws, whatever else is due gets its turn in the next run.
  Time next = now;
  kernel_.process([&] { next = on_wake(now); });
  wake_by(next);
}

} // namespace mlasim
