#pragma once

#include <algorithm>
#include <cmath>

#include "model/Model.h"
#include "pipeline/Graph.h"

// The echo model, whose MLA stage takes a millisecond.
namespace echo {

namespace neat = simaai::neat;

inline constexpr int kElements = 64;

/// Survives quantisation for a `mark` from 0 to 50.
inline neat::Tensor marked(int mark) {
  return neat::Tensor::from_vector(std::vector<float>(kElements, 5.0F * mark), {1, kElements});
}

inline int mark_of(const neat::Tensor& tensor) {
  const neat::Mapping mapping = tensor.map_read();
  return static_cast<int>(std::lround(static_cast<const float*>(mapping.data)[kElements - 1] / 5));
}

inline neat::Graph chain(const neat::Model& model, const neat::OutputOptions& output = {}) {
  neat::Graph graph;
  graph.add(neat::nodes::Input()).add(model).add(neat::nodes::Output(output));
  return graph;
}

inline neat::Run start(const neat::RunOptions& options = {}) {
  return chain(neat::Model(ECHO_MODEL)).build(neat::TensorList{marked(0)}, options);
}

} // namespace echo
