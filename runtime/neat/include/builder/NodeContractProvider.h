#pragma once

#include <string>

#include "contracts/NodeContractDefinition.h"

namespace simaai::neat {

struct CompiledNodeContract;
struct ContractCompileInput;

class NodeContractProvider {
public:
  virtual ~NodeContractProvider() = default;

  virtual NodeContractDefinition contract_definition() const = 0;
  /// On failure, returns false and gives the cause in `err`.
  virtual bool compile_node_contract(const ContractCompileInput& input, CompiledNodeContract* out,
                                     std::string* err) const;
};

} // namespace simaai::neat
