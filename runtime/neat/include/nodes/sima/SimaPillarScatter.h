#pragma once

#include "nodes/sima/KernelNode.h"
#include "nodes/sima/SimaKernelTypes.h"

namespace simaai::neat {

struct SimaPillarScatterOptions {
  int rows = 0;
  int columns = 0;
  int zero_point = 0; ///< Fills the empty cells. BF16 allows only 0.
  SimaKernelTarget target = SimaKernelTarget::A65;
};

/// Takes features [M,C], coordinates [M,2] and a count [1], and gives a canvas [1,rows,columns,C].
/// docs/nodes.md has the layouts and the rules for quantisation.
class SimaPillarScatter final : public KernelNode {
public:
  /// Throws std::invalid_argument for an empty canvas, or a zero point outside INT8.
  explicit SimaPillarScatter(SimaPillarScatterOptions opt);

  const SimaPillarScatterOptions& options() const { return options_; }

private:
  SimaPillarScatterOptions options_;
};

namespace nodes {
std::shared_ptr<Node> SimaPillarScatter(SimaPillarScatterOptions opt);
}

} // namespace simaai::neat
