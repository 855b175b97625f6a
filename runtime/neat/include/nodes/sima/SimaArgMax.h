#pragma once

#include "nodes/sima/KernelNode.h"

namespace simaai::neat {

/// Neat has retired the JSON file and the signals: setting them throws.
struct SimaArgMaxOptions {
  std::string config_path;
  int sima_allocator_type = 2;
  bool silent = true;
  bool emit_signals = false;
  bool transmit = false;
  int axis = -1; ///< Negative counts from the last.
  bool keepdims = false;
};

/// The INT32 index of the first maximum along an axis, on an A65. It reads tiles as they are.
class SimaArgMax final : public KernelNode {
public:
  explicit SimaArgMax(SimaArgMaxOptions opt = {});

  const SimaArgMaxOptions& options() const { return options_; }

private:
  SimaArgMaxOptions options_;
};

namespace nodes {
std::shared_ptr<Node> SimaArgMax(SimaArgMaxOptions opt = {});
}

} // namespace simaai::neat
