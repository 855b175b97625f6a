#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace simaai::neat {

using RuntimeNodeId = std::size_t;
inline constexpr RuntimeNodeId kInvalidRuntimeNodeId = ~RuntimeNodeId{0};

struct NodeLatencySummary {
  std::uint64_t samples = 0;
  double total_ms = 0.0;
  double avg_ms = 0.0;
  double min_ms = 0.0;
  double max_ms = 0.0;
  bool min_max_available = true;
};

struct GraphElementMetrics {
  std::string name;
  NodeLatencySummary latency;
};

/// One stage: from the submission of a job to its completion.
struct GraphNodeMetrics {
  std::size_t pipeline_segment_id = ~std::size_t{0};
  RuntimeNodeId runtime_node_id = kInvalidRuntimeNodeId;
  std::string node_id;
  std::vector<std::string> public_node_ids;
  std::string kind;
  std::string label;
  std::vector<std::string> element_names;
  std::vector<GraphElementMetrics> elements;
  NodeLatencySummary latency;
};

} // namespace simaai::neat
