#pragma once

#include <optional>
#include <string>

// How stages execute. A graph, a model and a route each carry a set; docs/api.md says how they
// merge.
namespace simaai::neat {

struct ProcessCvuOptions {
  std::string pre_run_target = "AUTO"; ///< AUTO, EV74 or A65, for stages before the network.
  std::string post_run_target = "AUTO";
  bool async = true;
};

struct ProcessMlaOptions {
  /// Prepares the next job while one runs. SIMA_PROCESSMLA_SAFE_ASYNC=0 also turns it off.
  bool async = true;
  int output_pool_buffers = 0; ///< 4 when <= 0.
  /// Leaves the invalidate of an output to whichever CPU first reads it.
  bool defer_output_invalidate = true;
};

/// Not modelled: a build refuses any value but the defaults.
struct PreparedRunnerOptions {
  std::string mode;
  int ring_depth = 0;
  bool profile = false;
  std::string dequant_flags;
};

/// A field that is set wins over the plain option of the same meaning.
struct AdvancedExecutionOptions {
  std::optional<std::string> preprocess_target;
  std::optional<std::string> postprocess_target;
  std::optional<bool> preprocess_async;
  std::optional<bool> inference_async;
  std::optional<int> inference_output_buffers;
  std::optional<bool> defer_output_cache_sync;
  std::optional<PreparedRunnerOptions> prepared_runner;
  std::optional<int> internal_queue_depth;

  /// Takes every field that `other` sets.
  void overlay(const AdvancedExecutionOptions& other);
};

} // namespace simaai::neat
