#pragma once

#include <cstddef>
#include <span>

#include "runtime/driver/op.h"

// The kernels that turn one tensor into another. Each trusts its operands: the spans hold
// desc.bytes(), need no alignment and do not overlap. docs/kernels.md gives the numerics.
namespace mlasim {

struct TensorIn {
  const TensorDesc& desc;
  std::span<const std::byte> bytes;
};

struct TensorOut {
  const TensorDesc& desc;
  std::span<std::byte> bytes;
};

/// Dense FP32 or BF16 to dense integers, by the output's quantisation.
void quantize(TensorIn from, TensorOut to, Rounding rounding = Rounding::NearestEven);

/// Dense integers to dense FP32 or BF16, by the input's quantisation.
void dequantize(TensorIn from, TensorOut to);

/// Between dense floating-point types.
void cast(TensorIn from, TensorOut to);

/// Dense to the output's tiling. Padding is written as zeros.
void tessellate(TensorIn from, TensorOut to);

/// From the input's tiling to dense.
void detessellate(TensorIn from, TensorOut to);

/// The dense box of the output's shape that starts at `begin`.
void slice(TensorIn from, TensorOut to, const Shape& begin);

/// Whichever of detessellate, quantize, dequantize, cast and tessellate lead from one description
/// to the other, which has as many elements. An integer without quantisation has a scale of 1, and
/// integers of one type keep their codes.
void convert(TensorIn from, TensorOut to, Rounding rounding = Rounding::NearestEven);

} // namespace mlasim
