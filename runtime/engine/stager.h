#pragma once

#include "runtime/engine/pool.h"
#include "runtime/engine/stage.h"

namespace mlasim {

/// Copies a frame's host tensors into device memory, through a pool that is sized by the frames.
class Stager {
public:
  enum class Outcome : std::uint8_t { Copied, NoBuffer, NoMemory };

  Stager(Pipeline::Core& core, Stage& owner, std::uint32_t slots)
      : core_(core), owner_(owner), slots_(slots) {}

  static bool needed(const Frame& frame);
  /// Copies and flushes at once, and adds the cost to `work`.
  Outcome copy(Frame& frame, CpuWork& work);

  /// Null until the first host frame.
  [[nodiscard]] const Pool* pool() const { return pool_.get(); }

private:
  Pipeline::Core& core_;
  Stage& owner_;
  std::uint32_t slots_;
  Pool::Handle pool_;
};

/// A pool for `stage` whose returning buffers wake it; null if memory has run out.
Pool::Handle make_stage_pool(Pipeline::Core& core, Stage& stage, NameId name, std::uint32_t slots,
                             std::uint64_t bytes);

} // namespace mlasim
