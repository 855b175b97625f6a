#pragma once

#include <bit>
#include <cstdint>

namespace mlasim {

/// The upper half of an FP32 number.
struct BFloat16 {
  static constexpr std::uint16_t kNanBits = 0x7FC0;

  std::uint16_t bits;

  /// Ties go to even, and every NaN becomes kNanBits.
  static constexpr BFloat16 nearest(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    if ((wide & 0x7FFF'FFFFU) > 0x7F80'0000U) {
      return {kNanBits};
    }
    return {static_cast<std::uint16_t>((wide + 0x7FFFU + ((wide >> 16U) & 1U)) >> 16U)};
  }

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

} // namespace mlasim
