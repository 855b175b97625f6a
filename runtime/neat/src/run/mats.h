#pragma once

#include <vector>

#include "nodes/io/Input.h"
#include "pipeline/Sample.h"

namespace simaai::neat::internal {

/// 8-bit matrices as images in the options' format, float ones as tensors. The pixels are shared,
/// unless the options ask for device memory. Throws std::invalid_argument.
Sample sample_of_mats(const std::vector<cv::Mat>& mats, const InputOptions& options);
Sample sample_of_mat(const cv::Mat& mat, const InputOptions& options);

} // namespace simaai::neat::internal
