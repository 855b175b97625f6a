#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/GraphMetrics.h"
#include "pipeline/PowerTelemetry.h"

// Every time here is simulated time.
namespace simaai::neat {

namespace internal {
class Measurement;
}

enum class MetricsTraceSource { Auto, Off, Lttng };

/// The window runs from start_measurement() to stop(); the first three fields only label it.
struct MeasureOptions {
  int duration_ms = 10000;
  int warmup_ms = 1000;
  int timeout_ms = 5000;
  bool include_plugin_latency = false;
  MetricsTraceSource plugin_latency_source = MetricsTraceSource::Lttng;
  bool include_edge_latency = false;
  bool include_message_latency = false;
  MetricsTraceSource message_latency_source = MetricsTraceSource::Lttng;
  bool retain_metrics_trace = false;
  std::string metrics_trace_dir;
  bool include_power = false;
  std::string title = "NEAT measurement";
  std::string model;
  std::string input;
  std::string placement;
  int logical_batch_size = 1;
};

struct MeasureLatencyStats {
  std::size_t count = 0;
  double avg_ms = 0.0;
  double p50_ms = 0.0;
  double p90_ms = 0.0;
  double p95_ms = 0.0;
  double p99_ms = 0.0;
  double max_ms = 0.0;
};

/// One stage's time on its unit.
struct MeasurePluginLatency {
  std::string name;
  std::string backend;
  std::string phase;
  std::string kernel_name;
  std::string stage_name;
  std::int32_t physical_input_index = -1;
  std::int32_t output_slot = -1;
  std::uint64_t run_id_hash = 0;
  std::int32_t pipeline_segment_id = -1;
  std::int32_t runtime_node_id = -1;
  std::int32_t public_node_id = -1;
  std::vector<std::string> public_node_ids;
  std::string gst_element_name;
  std::string stream_id;
  std::string plugin_instance_id;
  std::string source;
  std::string attribution_source;
  std::string mapping_error;
  bool reliable = true;
  std::uint64_t calls = 0;
  double total_ms = 0.0;
  double avg_ms = 0.0;
  double min_ms = 0.0;
  double max_ms = 0.0;
};

/// A frame's wait between two stages, or between a stage and an endpoint.
struct MeasureEdgeLatency {
  std::string edge_id;
  std::string name;
  std::string from_node_id;
  std::string to_node_id;
  std::int32_t from_runtime_node_id = -1;
  std::int32_t to_runtime_node_id = -1;
  std::string from_element_name;
  std::string to_element_name;
  std::string from_plugin_instance_id;
  std::string to_plugin_instance_id;
  std::string stream_id;
  std::uint64_t samples = 0;
  double total_ms = 0.0;
  double avg_ms = 0.0;
  double min_ms = 0.0;
  double max_ms = 0.0;
  double p50_ms = 0.0;
  double p95_ms = 0.0;
  std::string source;
  std::string timing_semantics;
  std::string attribution_source;
  std::string mapping_error;
  bool non_additive = true;
  bool reliable = true;
};

struct MeasurePathStat {
  std::uint64_t samples = 0;
  double avg_ms = 0.0;
  double p50_ms = 0.0;
  double p95_ms = 0.0;
  double max_ms = 0.0;
  bool reliable = true;
};

struct MeasurePathIdentity {
  std::string primary_key;
  std::string fallback_key;
  std::vector<std::string> used_public_fields;
  std::string sample_identity_source;
};

struct MeasurePathNodeArrival {
  std::string customer_node_id;
  std::string lowered_node_id;
  std::int32_t runtime_node_id = -1;
  std::string plugin_instance_id;
  std::string stream_id;
  std::string semantics = "graph_entry_to_first_node_observation";
  MeasurePathStat latency;
};

struct MeasurePathInterPluginGap {
  std::string customer_edge_id;
  std::string lowered_edge_id;
  std::string from_customer_node_id;
  std::string to_customer_node_id;
  std::int32_t from_runtime_node_id = -1;
  std::int32_t to_runtime_node_id = -1;
  std::string from_plugin_instance_id;
  std::string to_plugin_instance_id;
  std::string stream_id;
  std::string semantics = "upstream_plugin_end_to_downstream_plugin_start";
  MeasurePathStat latency;
};

struct MeasurePathOutputTail {
  std::string output_endpoint;
  std::string customer_output_node_id;
  std::string lowered_edge_id;
  std::string stream_id;
  std::string semantics = "last_observed_work_to_public_pull";
  MeasurePathStat latency;
};

struct MeasurePathTiming {
  bool available = false;
  std::string status;
  std::string source;
  std::string reason;
  std::string aggregation = "measured_window";
  std::vector<std::string> warnings;
  MeasurePathIdentity identity;
  std::vector<MeasurePathNodeArrival> node_arrival;
  std::vector<MeasurePathInterPluginGap> inter_plugin_gap;
  std::vector<MeasurePathOutputTail> output_tail;
};

struct MeasureCounters {
  std::uint64_t inputs_enqueued = 0;
  std::uint64_t inputs_pushed = 0;
  std::uint64_t outputs_ready = 0;
  std::uint64_t outputs_pulled = 0;
  std::uint64_t inputs_dropped = 0;
  std::uint64_t outputs_dropped = 0;
};

struct MeasureInputStats {
  std::uint64_t push_count = 0;
  std::uint64_t push_failures = 0;
  std::uint64_t pull_count = 0;
  std::uint64_t poll_count = 0;
  std::uint64_t dropped_frames = 0;
  std::uint64_t renegotiations = 0; ///< Pushes whose size or format differed from the one before.
  std::uint64_t alloc_grows = 0;
  std::uint64_t growth_blocked = 0;
  std::uint64_t renegotiation_blocked = 0;
  double avg_alloc_us = 0.0;
  double avg_map_us = 0.0;
  double avg_copy_us = 0.0;
  double avg_push_us = 0.0;
  double avg_pull_wait_us = 0.0;
  double avg_decode_us = 0.0;
};

struct MeasureReport {
  MeasureOptions options;
  std::size_t warmup_iterations = 0;
  std::size_t outputs = 0;
  double elapsed_s = 0.0;
  double throughput_batches_per_s = 0.0;
  double throughput_inferences_per_s = 0.0;
  MeasureLatencyStats end_to_end;
  MeasureLatencyStats frame_gap;
  bool latency_samples_collected = false;
  std::string end_to_end_semantics = "queue_inclusive_graph_entry_to_public_pull";
  std::string end_to_end_interpretation =
      "From push to pull. With several frames in flight, most of it is queue wait.";
  MeasureCounters counters;
  MeasureInputStats input;
  std::vector<MeasurePluginLatency> plugin_latency;
  std::vector<MeasurePluginLatency> plugin_latency_unattributed;
  std::vector<MeasureEdgeLatency> edge_latency;
  std::vector<MeasureEdgeLatency> edge_latency_unattributed;
  std::vector<GraphNodeMetrics> node_metrics;
  MeasurePathTiming path_timing;
  std::string plugin_latency_status;
  std::string plugin_latency_source;
  std::string message_latency_status;
  std::string message_latency_source;
  std::string metrics_trace_dir;
  std::vector<std::string> warnings;
  bool trace_loss_detected = false;
  std::uint64_t graph_sample_timing_unkeyed = 0;
  std::uint64_t graph_sample_timing_misses = 0;
  PowerSummary power{};

  std::string to_text() const;
  std::string to_json(int indent = 2) const;
};

class MeasureScope {
public:
  MeasureScope(MeasureScope&&) noexcept;
  MeasureScope& operator=(MeasureScope&&) noexcept;
  ~MeasureScope();

  /// Later calls return the same report.
  MeasureReport stop();
  bool stopped() const;

private:
  friend class Run;
  explicit MeasureScope(std::unique_ptr<internal::Measurement> measurement);

  std::unique_ptr<internal::Measurement> measurement_;
};

} // namespace simaai::neat
