#include "runtime/neat/src/run/mats.h"

#include <fmt/core.h>
#include <opencv2/core/mat.hpp>

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/tensor/bridge.h"
#include "runtime/neat/src/tensor/mat_holder.h"

namespace simaai::neat::internal {
namespace {

/// Of floats, or else of the matrix's bytes.
Tensor plain_view(const cv::Mat& mat) {
  const bool is_float = mat.depth() == CV_32F;
  const std::int64_t element = is_float ? sizeof(float) : 1;
  const std::int64_t channels = static_cast<std::int64_t>(mat.elemSize()) / element;
  const auto step = [&](int axis) { return static_cast<std::int64_t>(mat.step[axis]); };
  Tensor tensor{.dtype = is_float ? TensorDType::Float32 : TensorDType::UInt8};
  std::size_t extent = mat.elemSize();
  for (int axis = 0; axis < mat.dims; ++axis) {
    tensor.shape.push_back(mat.size[axis]);
    tensor.strides_bytes.push_back(step(axis));
    extent += (mat.size[axis] - 1) * step(axis);
  }
  if (channels > 1) {
    tensor.shape.push_back(channels);
    tensor.strides_bytes.push_back(element);
  }
  if (mat.dims == 2) {
    tensor.layout = channels > 1 ? TensorLayout::HWC : TensorLayout::HW;
  }
  tensor.storage = make_cpu_external_storage(mat.data, extent, mlasim::holder_of(mat));
  return tensor;
}

/// The types that the input takes, if the matrix has none of them.
const char* wanted_instead_of(const cv::Mat& mat, const InputOptions& options) {
  using mlasim::PixelFormat;
  if (options.payload_type == PayloadType::Tensor) {
    return mat.depth() == CV_32F ? nullptr : "CV_32F";
  }
  const int type = mat.dims == 2 ? mat.type() : -1;
  switch (mlasim::to_pixels(options.format.tag)) {
  case PixelFormat::Rgb:
  case PixelFormat::Bgr:
    return type == CV_8UC3 ? nullptr : "CV_8UC3";
  case PixelFormat::Gray8:
    return type == CV_8UC1 ? nullptr : "CV_8UC1";
  case PixelFormat::None:
    break;
  default:
    return "a Tensor with planes, and no cv::Mat";
  }
  if (type == CV_8UC1 || type == CV_8UC3) {
    return nullptr;
  }
  if (options.payload_type != PayloadType::Auto) {
    return "CV_8UC1 or CV_8UC3";
  }
  return mat.depth() == CV_32F ? nullptr : "CV_8UC1, CV_8UC3 or CV_32F";
}

Tensor view_of(const cv::Mat& mat, std::size_t index, const InputOptions& options, WrongMat wrong) {
  if (mat.empty()) {
    fail_plainly(error_codes::kRuntimePull,
                 fmt::format("empty image input at index {}: the cv::Mat has no pixels", index));
  }
  const char* wanted = wanted_instead_of(mat, options);
  if (wanted != nullptr && wrong == WrongMat::Throws) {
    throw std::invalid_argument(
        fmt::format("the cv::Mat at index {} is {}, and this input takes {}", index,
                    cv::typeToString(mat.type()), wanted));
  }
  if (wanted != nullptr || mat.depth() == CV_32F) {
    return plain_view(mat);
  }
  const ImageType stated = mlasim::to_neat(mlasim::to_pixels(options.format.tag));
  const ImageType usual = mat.channels() == 1 ? ImageType::GRAY8 : ImageType::BGR;
  return Tensor::from_cv_mat_view(mat, stated != ImageType::UNKNOWN ? stated : usual);
}

} // namespace

Sample sample_of_mats(const std::vector<cv::Mat>& mats, const InputOptions& options,
                      WrongMat wrong) {
  if (mats.empty()) {
    fail_plainly(error_codes::kRuntimePull, "empty image list");
  }
  if (mats.size() > 1 && mats.front().depth() != CV_32F) {
    fail_plainly(error_codes::kRuntimePull,
                 fmt::format("a push takes one picture, and this has {}; push them one by one",
                             mats.size()));
  }
  TensorList tensors;
  for (const cv::Mat& mat : mats) {
    const Tensor view = view_of(mat, tensors.size(), options, wrong);
    tensors.push_back(options.memory_policy == InputMemoryPolicy::Ev74   ? view.cvu()
                      : options.memory_policy == InputMemoryPolicy::Dms0 ? view.mla(true)
                                                                         : view);
  }
  return sample_from_tensors(tensors);
}

Sample sample_of_mat(const cv::Mat& mat, const InputOptions& options) {
  return sample_of_mats({mat}, options);
}

} // namespace simaai::neat::internal
