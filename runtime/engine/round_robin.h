#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

namespace mlasim {

/// Goes round numbered places, and stops at those that wait. Order of arrival would not be fair:
/// a periodic stream whose frames come just after a burst would be the one to lose every time.
class RoundRobin {
public:
  [[nodiscard]] bool empty() const { return !next_; }
  [[nodiscard]] std::uint32_t next() const { return next_->second; }

  /// The place must not be waiting already.
  void add(std::uint32_t place) {
    const std::uint64_t round = served_.first + (place <= served_.second ? 1 : 0);
    if (empty()) {
      next_.emplace(round, place);
    } else {
      line_up({round, place});
    }
  }

  void pop() {
    served_ = *next_;
    next_.reset();
    if (!later_.empty()) {
      next_ = later_.top();
      later_.pop();
    }
  }

private:
  using Turn = std::pair<std::uint64_t, std::uint32_t>; ///< The round, and the place.

  [[gnu::noinline]] void line_up(Turn turn) {
    later_.push(std::max(turn, *next_));
    next_ = std::min(turn, *next_);
  }

  Turn served_{0, ~0U};
  std::optional<Turn> next_; ///< Outside the heap, which a lone place then never touches.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> later_;
};

} // namespace mlasim
