#include "runtime/neat/src/run/input_limits.h"

#include <algorithm>
#include <cstdlib>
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
  using enum TensorAxisSemantic;
  if (shape.size() == 4 && picture.layout != TensorLayout::HWC &&
      picture.axis_semantics != std::vector{N, H, W, C}) {
    return "a picture with a batch axis and no layout (set it to HWC)";
  }
  const std::int64_t channels = pixels == mlasim::PixelFormat::Gray8 ? 1 : 3;
  if ((shape.size() == 2 ? 1 : shape.back()) != channels) {
    return "a picture whose last axis is not the channels of its format";
  }
  if (picture.byte_offset != 0) {
    return "a picture that does not begin its storage (give it a clone)";
  }
  if (picture.is_contiguous()) {
    return nullptr;
  }
  // Neat takes the stride of the rows, and assumes that each row's pixels follow each other.
  const std::vector<std::int64_t>& strides = picture.strides_bytes;
  const bool only_padded =
      shape.size() <= 3 && strides.size() == shape.size() && strides[1] == channels &&
      strides.back() == 1 && strides[0] >= shape[1] * channels &&
      shape[0] * strides[0] <= static_cast<std::int64_t>(picture.storage->size_bytes);
  return only_padded ? nullptr : kHasGaps;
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

const char* flaw_of(const Tensor& tensor) {
  const auto& semantic = tensor.semantic;
  if (!tensor.storage || !tensor.is_dense() || semantic.tess || semantic.byte_stream ||
      semantic.encoded) {
    return nullptr;
  }
  return semantic.image ? flaw_of_picture(tensor) : flaw_of_tensor(tensor);
}

/// A decoder's padding is left out, since a build's sample is described without it.
std::uint64_t unpadded_bytes(mlasim::TensorDesc tensor) {
  tensor.padded = {};
  return tensor.bytes();
}

/// What Neat 0.4 takes max_input_bytes to be when that is 0. An Input that bounds any side gets
/// room for its first picture, grown to those bounds.
std::uint64_t default_byte_limit(const InputOptions& input, const TensorDescs& first) {
  if (std::max({input.width, input.height, input.depth, input.max_width, input.max_height,
                input.max_depth}) <= 0) {
    const char* megabytes = std::getenv("SIMA_INPUTSTREAM_ELASTIC_MAX_MB");
    const std::uint64_t count = megabytes != nullptr ? std::max(1, std::atoi(megabytes)) : 256;
    return count << 20U;
  }
  if (!is_picture(first)) {
    return 0;
  }
  const mlasim::PictureSize size = size_of(first.front());
  const auto bound = [](int most, int stated, std::int64_t seen) {
    return most > 0 ? most : stated > 0 ? stated : seen;
  };
  const mlasim::PictureSize largest{bound(input.max_width, input.width, size.width),
                                    bound(input.max_height, input.height, size.height)};
  return std::max(unpadded_bytes(first.front()),
                  mlasim::picture_of(first.front().pixels, largest).bytes());
}

} // namespace

bool is_picture(const TensorDescs& tensors) {
  return tensors.size() == 1 && tensors.front().pixels != mlasim::PixelFormat::None;
}

std::optional<Misfit> flaw_in(const Sample& sample) {
  const Tensor* first = sample.fields.empty() ? first_tensor(sample) : nullptr;
  const char* flaw = first != nullptr ? flaw_of(*first) : nullptr;
  if (flaw == nullptr) {
    return std::nullopt;
  }
  return Misfit(
      Misfit::Of::InputShape,
      neat_error(error_codes::kInputShape, fmt::format("Neat cannot take {}, and was given {}",
                                                       flaw, first->debug_string())));
}

void check_limits(const InputOptions& input, const RunOptions& run, const TensorDescs& tensors,
                  const TensorDescs& first) {
  const std::uint64_t stated = run.advanced.max_input_bytes;
  std::uint64_t bytes = 0;
  for (const mlasim::TensorDesc& tensor : tensors) {
    bytes += stated != 0 ? tensor.bytes() : unpadded_bytes(tensor);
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
  const std::uint64_t limit =
      stated != 0 || has(Change::SizeChangesAtOnce) ? stated : default_byte_limit(input, first);
  if (limit != 0 && bytes > limit) {
    fail_to_fit(
        Misfit::Of::Contract, error_codes::kInputCapacity,
        fmt::format(
            "an input of {} bytes exceeds max_input_bytes, {}{}", bytes, limit,
            stated != 0 ? "" : " by default. Set that, or the Input's max_width and max_height"));
  }
}

bool has_limits(const Topology& graph, const PlannedInput& planned, std::size_t input) {
  return !graph.feeds_junction(input) || !planned.consumers.empty();
}

} // namespace simaai::neat::internal
