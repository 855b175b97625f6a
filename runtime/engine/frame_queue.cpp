#include "runtime/engine/frame_queue.h"

#include "runtime/engine/pipeline_events.h"

namespace mlasim {

bool FrameQueue::full_for(NameId stream) const {
  if (spec_.capacity == 0 || size_ < spec_.capacity) {
    return false;
  }
  if (!spec_.per_stream) {
    return true;
  }
  const auto lane = streams_.find(stream);
  return lane != streams_.end() && lane->second.size() >= spec_.capacity;
}

FramePtr FrameQueue::put(FramePtr frame) {
  const bool full = full_for(frame->stream);
  if (full && spec_.overflow == Overflow::DropIncoming) {
    return frame;
  }
  Lane& lane = spec_.per_stream ? streams_[frame->stream] : shared_;
  if (spec_.per_stream && lane.empty()) {
    turns_.push_back(frame->stream);
  }
  lane.push_back(std::move(frame));
  if (!full) {
    set_size(size_ + 1);
    return nullptr;
  }
  FramePtr oldest = std::move(lane.front());
  lane.pop_front();
  return oldest;
}

const Frame& FrameQueue::next() const {
  return *(spec_.per_stream ? streams_.at(turns_.front()) : shared_).front();
}

FramePtr FrameQueue::take() {
  Lane& lane = spec_.per_stream ? streams_.at(turns_.front()) : shared_;
  FramePtr frame = std::move(lane.front());
  lane.pop_front();
  if (spec_.per_stream) {
    turns_.pop_front();
    if (lane.empty()) {
      streams_.erase(frame->stream);
    } else {
      turns_.push_back(frame->stream);
    }
  }
  set_size(size_ - 1);
  return frame;
}

void FrameQueue::visit(const std::function<void(const Frame&)>& visitor) const {
  for (const FramePtr& frame : shared_) {
    visitor(*frame);
  }
  for (const NameId stream : turns_) {
    for (const FramePtr& frame : streams_.at(stream)) {
      visitor(*frame);
    }
  }
}

void FrameQueue::set_size(std::uint32_t size) {
  size_ = size;
  events_.emit(
      LevelChanged{LevelChanged::Kind::Queue, name_, size_, spec_.per_stream ? 0 : spec_.capacity});
}

} // namespace mlasim
