#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/driver/op.h"

namespace mlasim {

/// Chains ops into one fused job. Tensors that leave the job go to its output buffer, in the order
/// of the results; all others go to scratch.
///
///     JobBuilder job("quanttess", Unit::Cvu, {input});
///     const auto quantized = job.add(OpKind::Quantize, job.input(0), int8, QuantizeParams{});
///     return job.finish({job.add(OpKind::Tessellate, quantized, tiled)});
class JobBuilder {
public:
  using Params = decltype(Op::params);

  /// A tensor inside the job. Its description may be changed to see the same bytes another way.
  struct Value {
    std::size_t storage = 0;
    std::uint64_t offset = 0;
    TensorDesc desc;
  };

  JobBuilder(std::string name, Unit unit, std::vector<TensorDesc> inputs);

  [[nodiscard]] Value input(std::size_t index) const;
  /// Part of `whole`, at no cost.
  [[nodiscard]] static Value view(const Value& whole, std::uint64_t offset, TensorDesc desc);
  /// Room for ops to write into, whole or through views.
  Value allocate(TensorDesc desc);

  void add_into(OpKind kind, std::vector<Value> inputs, std::vector<Value> outputs,
                Params params = {});
  Value add(OpKind kind, std::vector<Value> inputs, TensorDesc output, Params params = {});
  Value add(OpKind kind, const Value& input, TensorDesc output, Params params = {});

  /// A result may be an input, which is then forwarded. Throws InputError if a buffer would be
  /// over kMaxTensorBytes.
  [[nodiscard]] std::shared_ptr<const JobProgram> finish(const std::vector<Value>& results) const;

private:
  struct PendingOp {
    OpKind kind;
    std::vector<Value> inputs;
    std::vector<Value> outputs;
    Params params;
  };

  JobProgram program_;
  std::vector<std::uint64_t> allocations_; ///< Sizes of the storages that follow the inputs.
  std::vector<PendingOp> ops_;
};

} // namespace mlasim
