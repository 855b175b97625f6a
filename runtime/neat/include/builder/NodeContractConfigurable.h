#pragma once

#include <string>

namespace simaai::neat {

struct CompiledNodeContract;

class NodeContractConfigurable {
public:
  virtual ~NodeContractConfigurable() = default;

  virtual void apply_compiled_contract(const CompiledNodeContract& contract, std::string* err) = 0;
};

} // namespace simaai::neat
