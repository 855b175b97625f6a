#pragma once

#include "nodes/sima/KernelNode.h"

namespace simaai::neat {

enum class CastDirection { Bf16ToFp32 = 0, Fp32ToBf16 };

struct CastOptions {
  CastDirection direction = CastDirection::Bf16ToFp32;
  std::string element_name;
  bool silent = true;
  std::shared_ptr<const CompiledProcessCvuContract> compiled_contract;
  int num_buffers = 0;
};

/// Narrowing rounds to nearest, ties to even.
class Cast final : public KernelNode {
public:
  explicit Cast(CastOptions opt = {});

  const CastOptions& options() const { return options_; }

private:
  CastOptions options_;
};

namespace nodes {
std::shared_ptr<Node> Cast(CastOptions opt = {});
}

} // namespace simaai::neat
