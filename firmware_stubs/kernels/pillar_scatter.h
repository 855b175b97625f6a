#pragma once

#include <string>
#include <vector>

#include "firmware_stubs/kernels/tensor_kernels.h"

namespace mlasim {

/// Throws InputError unless these are features [M,C], coordinates [M,2], a count and their canvas.
void check_pillar_scatter(const TensorDesc& features, const TensorDesc& coordinates,
                          const TensorDesc& count, const TensorDesc& canvas,
                          const PillarScatterParams& params);

/// Throws BadData, before it writes anything, for a bad count or coordinate. Pillars that share a
/// cell add a warning, and the last one wins.
void pillar_scatter(TensorIn features, TensorIn coordinates, TensorIn count, TensorOut canvas,
                    const PillarScatterParams& params, std::vector<std::string>& warnings);

} // namespace mlasim
