#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "bfloat16.h"

// The things that a tiled kernel works on. All but View are handles, and hold no values.
namespace mlasim::tiled {

using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

enum class Type : std::uint8_t { UInt8, Int8, Int16, Int32, BFloat16, Float32 };

template <typename T> constexpr Type type_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return Type::UInt8;
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return Type::Int8;
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    return Type::Int16;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return Type::Int32;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return Type::BFloat16;
  } else {
    static_assert(std::is_same_v<T, float>,
                  "an element is uint8_t, int8_t, int16_t, int32_t, BFloat16 or float");
    return Type::Float32;
  }
}

/// The type in which sums of T are kept.
template <typename T> using Wide = std::conditional_t<std::is_integral_v<T>, std::int32_t, float>;

/// A tensor in DRAM, seen as rows and columns. An input's elements are const.
template <typename T> struct Matrix {
  std::uint32_t id = 0;
  Index rows = 0;
  Index columns = 0;
};

/// A rectangle of a declared tile.
struct TileRegion {
  std::uint32_t id = 0;
  Index row = 0;
  Index column = 0;
  Index rows = 0;
  Index columns = 0;

  bool operator==(const TileRegion&) const = default;
};

/// A tile in local or private memory, or a part of one.
template <typename T> struct Tile : TileRegion {
  [[nodiscard]] Tile part(Index first_row, Index first_column, Index height, Index width) const {
    return {{id, row + first_row, column + first_column, height, width}};
  }
};

/// A number that a work group shares. It starts at 0.
struct Counter {
  std::uint32_t id = 0;
};

/// A transfer that a subgroup has started.
struct Transfer {
  std::uint64_t number = 0;
};

/// A tile's values.
template <typename T> class View {
public:
  View(T* first, const TileRegion& region, Index row_step)
      : first_(first), rows_(region.rows), columns_(region.columns), row_step_(row_step) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }

  [[nodiscard]] std::span<T> row(Index index) const {
    return {first_ + checked(index, rows_) * row_step_, static_cast<std::size_t>(columns_)};
  }

  T& operator()(Index row, Index column) const {
    return first_[checked(row, rows_) * row_step_ + checked(column, columns_)];
  }

private:
  static Index checked(Index index, Index extent) {
    if (index < 0 || index >= extent) {
      throw std::out_of_range("an index lies outside its tile");
    }
    return index;
  }

  T* first_;
  Index rows_;
  Index columns_;
  Index row_step_;
};

} // namespace mlasim::tiled
