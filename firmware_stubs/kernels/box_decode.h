#pragma once

#include <vector>

#include "firmware_stubs/kernels/tensor_kernels.h"
#include "runtime/driver/letterbox.h"

namespace mlasim {

/// Throws InputError unless each grid has one box head and one class head of this family, and
/// `payload` has room for top_k boxes.
void check_box_decode(const std::vector<const TensorDesc*>& heads, const TensorDesc& payload,
                      const BoxDecodeParams& params);

/// Writes the BBOX payload, best score first. `source` is the frame's image, or 0 x 0.
void decode_boxes(const std::vector<TensorIn>& heads, TensorOut payload,
                  const BoxDecodeParams& params, PictureSize source);

} // namespace mlasim
