#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "runtime/driver/op.h"

// The arithmetic of one element. The vector loops must give the same bits.
namespace mlasim {

/// Tensors lie at any byte offset of a buffer.
template <typename T> T load_element(const std::byte* bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T> void store_element(std::byte* bytes, std::size_t index, T value) {
  std::memcpy(bytes + index * sizeof(T), &value, sizeof(T));
}

constexpr bool is_integer(DType dtype) {
  return dtype != DType::BFloat16 && dtype != DType::Float32 && dtype != DType::Float64;
}

/// Calls `action` with a value of the integer type that `dtype` names.
template <typename Action> void with_integer_type(DType dtype, Action action) {
  switch (dtype) {
  case DType::UInt8:
    return action(std::uint8_t{});
  case DType::Int8:
    return action(std::int8_t{});
  case DType::UInt16:
    return action(std::uint16_t{});
  case DType::Int16:
    return action(std::int16_t{});
  default:
    return action(std::int32_t{});
  }
}

inline float round_as(Rounding rounding, float value) {
  switch (rounding) {
  case Rounding::TowardZero:
    return std::trunc(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::Down:
    return std::floor(value);
  default:
    return std::rint(value);
  }
}

template <typename Code>
Code quantize_value(float value, float scale, std::int32_t zero_point, Rounding rounding) {
  const float scaled = value * scale;
  const double steps = std::isnan(scaled) ? 0.0 : round_as(rounding, scaled);
  return static_cast<Code>(std::clamp<double>(steps + zero_point, std::numeric_limits<Code>::min(),
                                              std::numeric_limits<Code>::max()));
}

/// `step` is the FP32 reciprocal of the scale.
inline float dequantize_value(std::int64_t code, float step, std::int32_t zero_point) {
  return static_cast<float>(code - zero_point) * step;
}

} // namespace mlasim
