#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "runtime/engine/frame.h"
#include "runtime/engine/pipeline_spec.h"

namespace mlasim {

using FramePtr = std::unique_ptr<Frame>;

/// A bounded queue with an overflow policy, for all frames together or for each stream.
class FrameQueue {
public:
  FrameQueue(EventStream& events, NameId name, const QueueSpec& spec)
      : events_(events), name_(name), spec_(spec) {}

  [[nodiscard]] NameId name() const { return name_; }
  [[nodiscard]] const QueueSpec& spec() const { return spec_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full_for(NameId stream) const;
  /// Whether a producer must wait.
  [[nodiscard]] bool blocks(NameId stream) const {
    return spec_.overflow == Overflow::Block && full_for(stream);
  }

  /// The queue must not block. Returns the frame that overflow displaced or refused, if any.
  FramePtr put(FramePtr frame);
  [[nodiscard]] const Frame& next() const;
  FramePtr take();

  void visit(const std::function<void(const Frame&)>& visitor) const;

private:
  using Lane = std::deque<FramePtr>;

  void set_size(std::uint32_t size);

  EventStream& events_;
  NameId name_;
  QueueSpec spec_;
  std::uint32_t size_ = 0;
  Lane shared_;
  std::unordered_map<NameId, Lane> streams_; ///< Only those with frames.
  std::deque<NameId> turns_;
};

} // namespace mlasim
