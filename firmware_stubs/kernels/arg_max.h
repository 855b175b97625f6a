#pragma once

#include "firmware_stubs/kernels/tensor_kernels.h"

namespace mlasim {

/// Throws InputError unless `to` has an INT32 for each line of `from` along the axis.
void check_arg_max(const TensorDesc& from, const TensorDesc& to, const ArgMaxParams& params);

/// The first maximum wins, and a NaN never does. `from` may be tiled.
void arg_max(TensorIn from, TensorOut to, const ArgMaxParams& params);

} // namespace mlasim
