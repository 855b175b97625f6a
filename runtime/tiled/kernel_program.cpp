#include "runtime/tiled/kernel_program.h"

#include "runtime/model/job_builder.h"

namespace mlasim {

DType dtype_of(tiled::Type type) {
  constexpr std::array kTypes{DType::UInt8, DType::Int8,     DType::Int16,
                              DType::Int32, DType::BFloat16, DType::Float32};
  return kTypes.at(static_cast<std::size_t>(type));
}

std::shared_ptr<const JobProgram> make_kernel_program(std::shared_ptr<const TiledKernel> kernel) {
  const tiled::Declaration& declared = kernel->declaration();
  std::vector<TensorDesc> reads;
  std::vector<TensorDesc> writes;
  for (const tiled::Declaration::Tensor& tensor : declared.tensors) {
    (tensor.is_output ? writes : reads)
        .push_back({.name = tensor.name, .dtype = dtype_of(tensor.type), .shape = tensor.shape});
  }
  JobBuilder job(declared.name, Unit::Cvu, reads);
  std::vector<JobBuilder::Value> inputs(reads.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    inputs[index] = job.input(index);
  }
  std::vector<JobBuilder::Value> outputs(writes.size());
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    outputs[index] = job.allocate(writes[index]);
  }
  job.add_into(OpKind::Tiled, inputs, outputs, TiledParams{std::move(kernel)});
  return job.finish(outputs);
}

} // namespace mlasim
