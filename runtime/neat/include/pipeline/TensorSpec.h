#pragma once

#include "pipeline/TensorCore.h"

namespace simaai::neat {

/// A pattern for tensors. An empty list, an unset value or a negative extent matches anything.
struct TensorConstraint {
  std::vector<TensorDType> dtypes;
  int rank = -1;
  std::vector<int64_t> shape;
  std::optional<Device> device;
  std::vector<Device> allowed_devices;
  std::optional<Device> preferred_device; ///< Advice only.
  std::optional<ImageSpec::PixelFormat> image_format;
  std::vector<Segment> required_segments;
  std::vector<std::string> required_segment_names;
  bool allow_composite = true;

  bool matches(const Tensor& t) const;
};

} // namespace simaai::neat
