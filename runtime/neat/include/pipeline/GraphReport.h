#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace simaai::neat {

struct BusMessage {
  std::string type;
  std::string src;
  std::string detail;
  std::int64_t wall_time_us = 0;
};

struct BoundaryFlowStats {
  std::string boundary_name;
  int after_node_index = -1;
  int before_node_index = -1;
  std::uint64_t in_buffers = 0;
  std::uint64_t out_buffers = 0;
  std::int64_t last_in_pts_ns = -1;
  std::int64_t last_out_pts_ns = -1;
  std::int64_t last_in_wall_us = 0;
  std::int64_t last_out_wall_us = 0;
};

struct NodeReport {
  int index = -1;
  std::string kind;
  std::string user_label;
  std::string backend_fragment;
  std::vector<std::string> elements;
};

struct BuildAdaptationAction {
  std::string target;
  bool applied = false;
  std::string detail;
  std::string reason;
};

struct BuildAdaptationSummary {
  std::string shape_policy;
  std::string dynamic_capability;
  int seed_width = -1;
  int seed_height = -1;
  int seed_depth = -1;
  std::string seed_width_origin;
  std::string seed_height_origin;
  std::string seed_depth_origin;
  int max_width = -1;
  int max_height = -1;
  int max_depth = -1;
  std::string max_width_origin;
  std::string max_height_origin;
  std::string max_depth_origin;
  std::size_t max_input_bytes_guard = 0;
  std::string byte_guard_origin;
  bool allow_ingress_cvu_format_renegotiation = false;
  std::vector<BuildAdaptationAction> actions;
};

/// mlasim fills pipeline_string, error_code, nodes and repro_note. The rest describe GStreamer,
/// which does not run here, and stay empty.
struct GraphReport {
  std::string pipeline_string;
  std::string error_code; ///< Empty when nothing is wrong.
  std::vector<NodeReport> nodes;
  std::vector<BusMessage> bus;
  std::vector<BoundaryFlowStats> boundaries;
  std::string caps_dump;
  std::vector<std::string> dot_paths;
  std::string repro_gst_launch;
  std::string repro_env;
  std::string repro_note; ///< The cause, in words.
  bool has_build_adaptation = false;
  BuildAdaptationSummary build_adaptation;

  std::string to_json() const;
};

} // namespace simaai::neat
