#pragma once

#include <string>
#include <vector>

namespace simaai::neat {

enum class ContractFieldSource {
  Fixed,
  BuilderOption,
  ModelOnly,
  InputOnly,
  UpstreamOnly,
  GraphOwned
};
enum class ContractOverridePolicy { Forbidden, BuilderOnly };

struct ContractPortSpec {
  std::string port_id;
  std::string media_type;
  std::string format;
  std::string dtype;
  std::string layout;
  std::vector<std::string> required_segment_names;
  std::vector<std::string> required_preprocess_meta_fields;
  bool require_quant = false;
};

struct ContractFieldSpec {
  std::string field_id;
  ContractFieldSource source = ContractFieldSource::Fixed;
  ContractOverridePolicy override_policy = ContractOverridePolicy::Forbidden;
  bool required = false;
};

/// What a kind of node takes, gives and must be told, before any tensor is known.
struct NodeContractDefinition {
  std::string node_kind;
  std::string plugin_kind;
  std::vector<ContractPortSpec> inputs;
  std::vector<ContractPortSpec> outputs;
  std::vector<ContractFieldSpec> fields;
};

} // namespace simaai::neat
