#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/PreprocessPlan.h"
#include "pipeline/Graph.h"

// Shorthands for Model's fragments.
namespace simaai::neat::nodes::groups {

/// The fields from preproc_next_cpu on are not modelled: any value but the default is refused.
struct InferOptions {
  PreprocessColorFormat input_format = PreprocessColorFormat::Auto;
  bool normalize = false;
  std::vector<float> mean; ///< One value, or three.
  std::vector<float> stddev;
  std::string upstream_name;
  std::string preproc_next_cpu;
  int num_buffers_cvu = 4;
  int num_buffers_mla = 4;
  int queue_max_buffers = 0;
  int64_t queue_max_time_ns = -1;
  std::string queue_leaky;
  bool sync_mode = false;
};

Graph preprocessing(const std::string& tar_gz, const InferOptions& opt = {});
Graph simple_infer(const std::string& tar_gz);
Graph postprocessing(const std::string& tar_gz);
Graph infer(const std::string& tar_gz, const InferOptions& opt = {});

Graph Preprocess(const Model& model);
Graph MLA(const Model& model);
Graph Postprocess(const Model& model);
Graph Infer(const Model& model);

} // namespace simaai::neat::nodes::groups
