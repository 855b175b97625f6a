#pragma once

#include <cstdint>

#include "nodes/sima/KernelNode.h"

namespace simaai::neat {

using CompiledDequantContract = CompiledProcessCvuContract;

struct DequantOptions {
  DequantOptions() = default;
  /// Each tensor then has the scale and zero point that the model gives it.
  explicit DequantOptions(const Model& model);

  std::string element_name;
  std::string stage_id;
  bool model_managed = false;
  /// x = (q - q_zp) / q_scale: a manifest's scale, the reciprocal of QuantSpec::scale.
  std::optional<double> q_scale;
  std::optional<std::int64_t> q_zp;
  std::shared_ptr<const CompiledDequantContract> compiled_contract;
  std::shared_ptr<const CompiledProcessCvuContract> processcvu_compiled_contract;
  int num_buffers = 0; ///< Of the output pool; 0 is the default.
  int num_buffers_model = 0;
  bool num_buffers_locked = false; ///< Then num_buffers must equal num_buffers_model.
};

/// Turns every arriving integer tensor into FP32.
class Dequant final : public KernelNode {
public:
  /// Throws unless the options come from a model, or give both q_scale and q_zp.
  explicit Dequant(DequantOptions opt = {});

  const DequantOptions& options() const { return options_; }

private:
  DequantOptions options_;
};

namespace nodes {
std::shared_ptr<Node> Dequant(DequantOptions opt = {});
}

} // namespace simaai::neat
