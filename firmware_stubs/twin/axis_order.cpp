#include "firmware_stubs/twin/axis_order.h"

#include <algorithm>
#include <cstring>

namespace mlasim {
namespace {

constexpr std::size_t kElement = 4;
/// Both sides of a block this wide stay in the first-level cache.
constexpr std::size_t kBlock = 32;

/// Transposes each of the matrices that lie end to end in `bytes`.
std::vector<std::byte> transposed(std::span<const std::byte> bytes, std::size_t rows,
                                  std::size_t columns) {
  std::vector<std::byte> result(bytes.size());
  for (std::size_t base = 0; base < bytes.size(); base += rows * columns * kElement) {
    const std::byte* from = &bytes[base];
    std::byte* to = &result[base];
    for (std::size_t top = 0; top < rows; top += kBlock) {
      const std::size_t bottom = std::min(rows, top + kBlock);
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t row = top; row < bottom; ++row) {
          std::memcpy(to + (column * rows + row) * kElement,
                      from + (row * columns + column) * kElement, kElement);
        }
      }
    }
  }
  return result;
}

std::size_t pixels_of(std::span<const std::byte> bytes, const Shape& shape) {
  return bytes.size() / kElement / static_cast<std::size_t>(shape.front() * shape.back());
}

} // namespace

std::vector<std::byte> to_channels_first(std::span<const std::byte> bytes, const Shape& shape) {
  return transposed(bytes, pixels_of(bytes, shape), shape.back());
}

std::vector<std::byte> to_channels_last(std::span<const std::byte> bytes, const Shape& shape) {
  return transposed(bytes, shape.back(), pixels_of(bytes, shape));
}

} // namespace mlasim
