#pragma once

#include <cstdint>

#include "runtime/engine/frame.h"
#include "runtime/engine/pipeline.h"

// What pipelines tell the EventStream. Pointers are valid during delivery only.
namespace mlasim {

struct PipelineBuilt {
  std::uint32_t pipeline = 0;
  const PipelineSpec* spec = nullptr;
  Caller caller;
  const Pipeline* built = nullptr;
};

struct PushCalled {
  std::uint32_t pipeline = 0;
  const PushRequest* request = nullptr;
  const Frame* frame = nullptr;
};

struct PushReturned {
  Caller caller;
  FrameId frame = 0;
  PushResult result = PushResult::Accepted;
};

struct PullCalled {
  std::uint32_t pipeline = 0;
  const PullRequest* request = nullptr;
};

struct PullReturned {
  std::uint32_t pipeline = 0;
  const PullRequest* request = nullptr;
  const PullResult* result = nullptr;
  std::uint64_t loan = 0; ///< Counted from 1 across all pipelines; 0 if the frame holds none.
};

/// The program has dropped its last reference to a zero-copy frame.
struct LoanReleased {
  std::uint64_t loan = 0;
};

struct PipelineClosed {
  std::uint32_t pipeline = 0;
  bool stopped = false; ///< Otherwise only input was closed.
  std::optional<NodeIndex> input;
  Caller caller;
};

/// allocate_buffer has made a buffer, or its last reference has gone.
struct OwnBufferChanged {
  BufferId buffer = 0;
  const AllocationRequest* request = nullptr; ///< Null when it is freed.
};

struct PipelineDestroyed {
  std::uint32_t pipeline = 0;
};

/// read_on_cpu was called, whether or not an invalidate was due.
struct BufferRead {
  BufferId buffer = 0;
  bool invalidates = false;
  Caller caller;
};

struct CallerWorked {
  const CpuWork* work = nullptr;
  Caller caller;
};

struct CallerSubmitted {
  const Job* job = nullptr;
  Caller caller;
};

/// The end of a CallerWorked, a CallerSubmitted, or a BufferRead that invalidates.
struct CallerResumed {
  Caller caller;
};

/// Not emitted for a trial frame; nor are FrameDelivered and FrameDropped.
struct FrameAccepted {
  std::uint32_t pipeline = 0;
  const Frame* frame = nullptr;
};

struct FrameDelivered {
  std::uint32_t pipeline = 0;
  NameId output = 0;
  const Frame* frame = nullptr;
};

struct FrameDropped {
  enum class Cause : std::uint8_t { Overflow, Unmatched, Failed, Stopped };

  std::uint32_t pipeline = 0;
  NameId place = 0;
  const Frame* frame = nullptr;
  Cause cause = Cause::Overflow;
};

/// A queue or pool has a new number of frames or loans.
struct LevelChanged {
  enum class Kind : std::uint8_t { Queue, Pool };

  Kind kind = Kind::Queue;
  NameId name = 0;
  std::uint32_t level = 0;
  std::uint32_t capacity = 0;
};

/// A node has copied a frame to or from host memory, or invalidated it, from `since` until now.
struct FrameCopied {
  NameId node = 0;
  Time since{};
};

/// A stage had a frame to start but no free buffer, from `since` until now.
struct PoolStalled {
  NameId pool = 0;
  Time since{};
};

} // namespace mlasim
