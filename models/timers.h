#pragma once

#include <algorithm>

#include "models/kernel.h"
#include "models/timer_queue.h"

namespace mlasim {

/// The A65's generic timer, as its operating system offers it.
class Timers final : public Clock, public TimedModule {
public:
  Timers(const sc_core::sc_module_name& module_name, Kernel& kernel)
      : Clock(kernel.now()), TimedModule(module_name, kernel) {}

  TimerId at(Time when, Callback due) override {
    if (when == kNever) {
      return ~TimerId{0};
    }
    const TimerId timer = queue_.add(std::max(when, now()), std::move(due));
    wake_at(queue_.earliest());
    return timer;
  }

  void cancel(TimerId timer) override {
    queue_.remove(timer);
    wake_at(queue_.earliest());
  }

private:
  void on_wake(Time time) override {
    while (queue_.earliest() <= time) {
      const Callback due = queue_.pop();
      wake_at(queue_.earliest());
      due();
    }
  }

  TimerQueue queue_;
};

} // namespace mlasim
