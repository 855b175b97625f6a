#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/neat/src/graph/plan.h"

namespace simaai::neat::internal {

/// The sample for a frame that has reached an output by one of `paths`. It does not park.
Sample sample_of(const mlasim::Frame& frame, bool owned, const std::vector<Path>& paths,
                 const Topology& topology);

/// The pulled tensor whose `storage->holder` this is, if it was a lone one in CPU memory.
std::optional<Tensor> tensor_held_by(const std::shared_ptr<void>& holder);

} // namespace simaai::neat::internal
