#pragma once

#include <cstdint>
#include <vector>

#include "runtime/model/onnx_model.h"

namespace mlasim {

struct CycleEstimate {
  std::uint64_t cycles = 0; ///< Stalls included.
  std::uint64_t multiplies = 0;
  std::uint64_t weight_bytes = 0;
};

/// The time of `runs` runs on Modalix's MLA, for a model that was never compiled. Throws InputError
/// if it is over kMaxCycles, or if a layer holds a loop or a branch.
CycleEstimate estimate_cycles(OnnxModel& onnx, const std::vector<Shape>& input_shapes,
                              std::int64_t runs, bool bfloat16);

} // namespace mlasim
