#pragma once

#include <optional>

#include "runtime/neat/src/graph/plan.h"
#include "runtime/neat/src/misfit.h"

// What Neat requires of a sample where it enters a pipeline, whatever stage follows.
namespace simaai::neat::internal {

bool is_picture(const TensorDescs& tensors);

/// Why Neat cannot describe a sample to GStreamer, if it cannot. It reads the first tensor as a
/// single block, so a picture's rows may be padded only if its last is too. It packs the others.
std::optional<Misfit> flaw_in(const Sample& sample);

/// Throws NeatError if tensors break the limits of an input's options or the run's. `first` are
/// those that the stream began with.
void check_limits(const InputOptions& input, const RunOptions& run, const TensorDescs& tensors,
                  const TensorDescs& first);

/// Neat checks those limits only where a frame enters a pipeline, and a junction is none.
bool has_limits(const Topology& graph, const PlannedInput& planned, std::size_t input);

} // namespace simaai::neat::internal
