#pragma once

#include <vector>

#include "nodes/io/Input.h"
#include "pipeline/Sample.h"

namespace simaai::neat::internal {

/// What becomes of a matrix whose type does not fit the input's options.
enum class WrongMat {
  Throws,  ///< std::invalid_argument.
  Travels, ///< As a plain tensor, which a stream of pictures then refuses in its turn.
};

/// 8-bit matrices as images in the options' format, float ones as tensors. The pixels are shared,
/// unless the options ask for device memory. Throws std::runtime_error for an empty one.
Sample sample_of_mats(const std::vector<cv::Mat>& mats, const InputOptions& options,
                      WrongMat wrong = WrongMat::Throws);
Sample sample_of_mat(const cv::Mat& mat, const InputOptions& options);

} // namespace simaai::neat::internal
