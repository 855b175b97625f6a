#pragma once

#include <opencv2/core.hpp>

#include "pipeline/TensorCore.h"

namespace simaai::neat {

/// `mat` points into `mapping`.
struct CvMatView {
  Mapping mapping;
  cv::Mat mat;
};

// The same as Tensor's functions of these names.
Tensor from_cv_mat(const cv::Mat& mat, ImageSpec::PixelFormat fmt = ImageType::BGR,
                   TensorMemory memory = TensorMemory::EV74);
Tensor from_cv_mat(const cv::Mat& mat, TensorMemory memory);
[[deprecated("pass a TensorMemory, or call from_cv_mat_view")]] Tensor
from_cv_mat(const cv::Mat& mat, ImageSpec::PixelFormat fmt, bool read_only);
Tensor from_cv_mat_view(const cv::Mat& mat, ImageSpec::PixelFormat fmt = ImageType::BGR,
                        bool read_only = true);

} // namespace simaai::neat
