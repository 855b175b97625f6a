#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "pipeline/PowerTelemetry.h"
#include "pipeline/Sample.h"
#include "policy/OverflowPolicy.h"

namespace simaai::neat {

enum class RunPreset { Realtime, Balanced, Reliable };
enum class OutputMemory { Auto = 0, ZeroCopy, Owned };

struct RunAdvancedOptions {
  bool copy_input = false; ///< The push copies, unless a device will read the tensor in place.
  std::size_t max_input_bytes = 0; ///< 0 takes a default.
  int sync_num_buffers_override = -1;
  bool prepare_output_cpu_visible = false;
};

/// If `path` is set, the build writes the graph-run JSON there.
struct RunAutoExportOptions {
  std::string path;
  std::string label;
  bool include_metrics = true;
  bool include_power = true;
  bool include_node_metrics = true;
  bool include_plugin_metrics = true;
  bool include_empty_node_metrics = true;
  int indent = 2;
};
using GraphRunAutoExportOptions = RunAutoExportOptions;

struct InputDropInfo {
  SampleKind kind = SampleKind::Unknown;
  std::string media_type;
  std::string format;
  int width = -1;
  int height = -1;
  int depth = -1;
  std::int64_t frame_id = -1;
  std::string stream_id;
  std::string port_name;
  std::string reason;
};

/// The preset replaces each of the next three fields that equals its default.
struct RunOptions {
  RunPreset preset = RunPreset::Balanced;
  int queue_depth = 4;
  OverflowPolicy overflow_policy = internal::default_overflow_policy();
  OutputMemory output_memory = OutputMemory::Auto;
  /// Bounds Graph::run, the preflight, and a pause between CPU pictures. -1 is
  /// SIMA_GST_RUN_INPUT_TIMEOUT_MS, or 10 s.
  int input_timeout_ms = -1;
  bool startup_preflight = true; ///< The build sends its sample input through once.
  RunAdvancedOptions advanced{};
  PowerMonitorOptions power_monitor{};
  RunAutoExportOptions run_export{};
  RunAutoExportOptions graph_run_export{};
  /// Called for a picture that is lost as the size changes, and not for overflow.
  std::function<void(const InputDropInfo&)> on_input_drop;

  RunOptions& enable_board_power(int sample_interval_ms = 100);
  RunOptions& enable_modalix_som_power(int sample_interval_ms = 100);
  RunOptions& enable_modalix_dvt_power(int sample_interval_ms = 100);
  RunOptions& disable_power_monitor();
};

} // namespace simaai::neat
