#pragma once

#include "pipeline/TensorCore.h"

using GstSample = struct _GstSample;

namespace simaai::neat {

/// Always throws: mlasim has no GStreamer.
Tensor from_gst_sample(GstSample* sample);

/// An addition of mlasim's: Neat exports DLPack from Python only. The result keeps the tensor
/// mapped until its deleter is called. Throws for planes and tiles.
dlpack::DLManagedTensor* to_dlpack(const Tensor& tensor);

} // namespace simaai::neat
