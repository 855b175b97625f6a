#include "runtime/neat/src/run/input_limits.h"

#include <fmt/core.h>

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/graph/caps.h"
#include "runtime/neat/src/nodes/node_recipe.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/bridge.h"

namespace simaai::neat::internal {
namespace {

void check_extent(const char* axis, std::int64_t extent, int size, int most) {
  const int limit = most > 0 ? most : size;
  if (limit > 0 && extent > limit) {
    fail_to_fit(
        Misfit::Of::InputShape,
        has(Change::ElementErrorCodes) ? error_codes::kInputCapacity : error_codes::kInputShape,
        fmt::format(
            "input {0} {1} exceeds configured capacity {2}; raise InputOptions::max_{0}, or "
            "a model's preprocess.input_max_{0}",
            axis, extent, limit));
  }
}

/// A picture's own tag wins over the input's format.
void check_format(FormatSpec format, const mlasim::TensorDesc& tensor) {
  if (dtype_of(format).value_or(tensor.dtype) != tensor.dtype) {
    fail(error_codes::kMediaFormat, fmt::format("the input's format is {}, but {} was pushed",
                                                format.str(), name_of(tensor.dtype)));
  }
}

constexpr const char* kHasGaps =
    "an input with gaps, such as a crop of a larger cv::Mat or array (give it a clone)";

const char* flaw_of_picture(const Tensor& picture) {
  const std::vector<std::int64_t>& shape = picture.shape;
  const mlasim::PixelFormat pixels = mlasim::to_pixels(picture.semantic.image->format);
  if (picture.dtype != TensorDType::UInt8) {
    return "a picture that is not UInt8 (leave semantic.image unset for other types)";
  }
  if (pixels == mlasim::PixelFormat::None || is_yuv(pixels) || shape.size() < 2) {
    return nullptr; // These are judged as they are described.
  }
  if ((shape.size() == 2 ? 1 : shape.back()) != (pixels == mlasim::PixelFormat::Gray8 ? 1 : 3)) {
    return "a picture whose last axis is not the channels of its format";
  }
  if (picture.byte_offset != 0) {
    return "a picture that does not begin its storage (give it a clone)";
  }
  const bool holds_last_row =
      picture.is_contiguous() ||
      (shape.size() <= 3 && shape.front() * picture.strides_bytes.front() <=
                                static_cast<std::int64_t>(picture.storage->size_bytes));
  return holds_last_row ? nullptr : kHasGaps;
}

const char* flaw_of_tensor(const Tensor& tensor) {
  const std::size_t rank = tensor.shape.size();
  const bool fits = tensor.layout == TensorLayout::Unknown ||
                    (tensor.layout == TensorLayout::HW ? rank <= 3 : rank == 3 || rank == 4);
  if (!fits) {
    return "a tensor whose layout does not fit its number of axes";
  }
  return tensor.is_contiguous() ? nullptr : kHasGaps;
}

} // namespace

bool is_picture(const TensorDescs& tensors) {
  return tensors.size() == 1 && tensors.front().pixels != mlasim::PixelFormat::None;
}

std::optional<Misfit> flaw_in(const Sample& sample) {
  const Tensor* tensor =
      sample.fields.empty() && sample.tensors.size() <= 1 ? first_tensor(sample) : nullptr;
  if (tensor == nullptr || !tensor->storage || !tensor->is_dense() || tensor->semantic.tess ||
      tensor->semantic.byte_stream || tensor->semantic.encoded) {
    return std::nullopt;
  }
  const char* flaw = tensor->semantic.image ? flaw_of_picture(*tensor) : flaw_of_tensor(*tensor);
  if (flaw == nullptr) {
    return std::nullopt;
  }
  return Misfit(Misfit::Of::InputShape, neat_error(error_codes::kInputShape,
                                                   fmt::format("Neat refuses {}, and was given {}",
                                                               flaw, tensor->debug_string())));
}

void check_limits(const InputOptions& input, const RunOptions& run, const TensorDescs& tensors) {
  std::uint64_t bytes = 0;
  for (const mlasim::TensorDesc& tensor : tensors) {
    bytes += tensor.bytes();
    // An input's options describe one tensor, not a set of different ones.
    if (tensors.size() == 1) {
      check_format(input.format, tensor);
    }
    if (const std::size_t rank = tensor.shape.size();
        tensor.pixels != mlasim::PixelFormat::None && rank >= 2) {
      const std::size_t rows = rank == 4 ? 1 : 0;
      check_extent("height", tensor.shape[rows], input.height, input.max_height);
      check_extent("width", tensor.shape[rows + 1], input.width, input.max_width);
      check_extent("depth", rank == 2 ? 1 : tensor.shape.back(), input.depth, input.max_depth);
    }
  }
  if (run.advanced.max_input_bytes != 0 && bytes > run.advanced.max_input_bytes) {
    fail_to_fit(Misfit::Of::Contract, error_codes::kInputCapacity,
                fmt::format("an input of {} bytes exceeds max_input_bytes, {}", bytes,
                            run.advanced.max_input_bytes));
  }
}

bool has_limits(const Topology& graph, const PlannedInput& planned, std::size_t input) {
  return !graph.feeds_junction(input) || !planned.consumers.empty();
}

} // namespace simaai::neat::internal
