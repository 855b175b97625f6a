#pragma once

#include <optional>
#include <string>

#include "contracts/NodeContractDefinition.h"
#include "pipeline/Sample.h"
#include "pipeline/SessionOptions.h"

namespace simaai::neat {

/// What a node will do with particular tensors. Those here have no storage.
struct CompiledNodeContract {
  std::string node_kind;
  std::string plugin_kind;
  std::string element_name;
  std::string logical_stage_id;
  NodeContractDefinition definition;
  TensorList inputs;
  TensorList outputs;
  bool renderable = false;
};

struct InputContractFacts {
  std::optional<Sample> ingress_sample;
};

struct ContractCompileInput {
  int node_index = 0;
  InputContractFacts ingress;
  /// If set, its outputs arrive in place of the sample.
  const CompiledNodeContract* immediate_upstream = nullptr;
  std::string processcvu_requested_run_target = "AUTO";
  ProcessCvuOptions processcvu;
};

} // namespace simaai::neat
