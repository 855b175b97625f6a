#pragma once

#include <algorithm>

#include "models/kernel.h"
#include "models/timer_queue.h"

namespace mlasim {

/// The A65's generic timer, as its operating system offers it.
class Timers final : public Clock, public TimedModule {
public:
  using TimedModule::TimedModule;

  [[nodiscard]] Time now() const override { return kernel().now(); }

  TimerId at(Time when, Callback due) override {
    if (when == kNever) {
      return ~TimerId{0};
    }
    when = std::max(when, now());
    kernel().work_added();
    wake_by(when);
    return queue_.add(when, std::move(due));
  }

  void cancel(TimerId timer) override {
    if (queue_.remove(timer)) {
      kernel().work_done();
    }
  }

private:
  Time on_wake(Time time) override {
    while (queue_.earliest() <= time) {
      kernel().work_done();
      queue_.pop()();
    }
    return queue_.earliest();
  }

  TimerQueue queue_;
};

} // namespace mlasim
