#include "mlasim/tiled_node.h"

#include <algorithm>
#include <fmt/core.h>

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/lowering.h"
#include "runtime/tiled/kernel_program.h"

namespace mlasim {
namespace {

namespace neat = simaai::neat;

/// Equal but for axes of one element.
bool same_tensor(TensorDesc given, TensorDesc wanted) {
  std::erase(given.shape, 1);
  std::erase(wanted.shape, 1);
  return given.dtype == wanted.dtype && given.shape == wanted.shape && !given.tiling;
}

std::string listed(const std::vector<TensorDesc>& tensors) {
  std::string list;
  for (const TensorDesc& tensor : tensors) {
    list += (list.empty() ? "" : ", ") + describe(tensor);
  }
  return list;
}

void check_inputs(const JobProgram& program, const std::vector<TensorDesc>& given) {
  if (!std::ranges::equal(given, program.inputs, same_tensor)) {
    neat::internal::fail(neat::error_codes::kInputShape,
                         fmt::format("kernel '{}' takes {}, and is given {}", program.name,
                                     listed(program.inputs), listed(given)));
  }
}

class TiledNode final : public neat::Node {
public:
  explicit TiledNode(std::shared_ptr<const TiledKernel> kernel)
      : program_(make_kernel_program(std::move(kernel))) {}

  [[nodiscard]] std::string kind() const override { return "TiledKernel"; }
  [[nodiscard]] std::string user_label() const override { return program_->name; }
  [[nodiscard]] neat::NodeCapsBehavior caps_behavior() const override {
    return neat::NodeCapsBehavior::Static;
  }
  [[nodiscard]] std::vector<std::string> element_names(int node_index) const override {
    return {fmt::format("n{}_tiled", node_index)};
  }
  [[nodiscard]] std::string backend_fragment(int node_index) const override {
    return fmt::format("mlasimtiled name={}", element_names(node_index).front());
  }

  void lower(neat::internal::Lowering& lowering) const override {
    if (lowering.tensors_known()) {
      check_inputs(*program_, lowering.tensors());
    }
    lowering.check_input_with(
        [program = program_](const auto& pushed) { check_inputs(*program, pushed); });
    lowering.add_job(program_);
  }

private:
  std::shared_ptr<const JobProgram> program_;
};

} // namespace

std::shared_ptr<neat::Node> tiled_node(std::shared_ptr<const TiledKernel> kernel) {
  if (!kernel) {
    throw std::invalid_argument("tiled_node: the kernel is null");
  }
  return std::make_shared<TiledNode>(std::move(kernel));
}

} // namespace mlasim
