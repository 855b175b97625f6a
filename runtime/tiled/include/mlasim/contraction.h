#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "tiled_kernel.h"

namespace mlasim::tiled {

enum class ContractionMemory : std::uint8_t {
  local,    ///< A work group stages its operands' tiles in the scratchpad, and shares them.
  no_local, ///< Each subgroup fetches its own into private memory.
};

/// The result is seen as m x n: the free axes of the left operand by those of the right.
struct ContractionAttributes {
  std::uint32_t wg_tile_m = 64;
  std::uint32_t wg_tile_n = 64;
  std::uint32_t sg_tile_m = 32;
  std::uint32_t sg_tile_n = 32;
  std::uint32_t tile_k = 32;  ///< Contracted elements in each step.
  bool double_buffer = false; ///< Fetches the next step beside this one. Needs local memory.
};

/// An axis of the left operand, and the axis of the right that it is summed against.
struct AxisPair {
  int left = 0;
  int right = 0;
};

/// Where one subgroup's tile of the result lies.
struct ResultPlace {
  Index group_row = 0; ///< Of the work group's tile in the result.
  Index group_column = 0;
  Index row = 0; ///< Of the subgroup's tile in the work group's.
  Index column = 0;
};

/// The memory that holds one step's tiles of both operands, and how a subgroup fills it.
template <typename T, ContractionMemory kMemory> struct MemoryHolder;

template <typename T> struct MemoryHolder<T, ContractionMemory::no_local> {
  Tile<T> left;
  Tile<T> right;

  void fetch(Subgroup& subgroup, const Matrix<const T>& lhs, const Matrix<const T>& rhs,
             const ResultPlace& place, Index k) const {
    subgroup.load(left, lhs, place.group_row + place.row, k);
    subgroup.load(right, rhs, k, place.group_column + place.column);
  }

  [[nodiscard]] std::pair<Tile<T>, Tile<T>> operands(const ResultPlace& /*place*/,
                                                     const TileRegion& /*result*/) const {
    return {left, right};
  }
};

template <typename T> struct MemoryHolder<T, ContractionMemory::local> {
  Tile<T> left;
  Tile<T> right;
  Index subgroups = 1;

  void fetch(Subgroup& subgroup, const Matrix<const T>& lhs, const Matrix<const T>& rhs,
             const ResultPlace& place, Index k) const {
    fetch_share(subgroup, left, lhs, place.group_row, k);
    fetch_share(subgroup, right, rhs, k, place.group_column);
  }

  [[nodiscard]] std::pair<Tile<T>, Tile<T>> operands(const ResultPlace& place,
                                                     const TileRegion& result) const {
    return {left.part(place.row, 0, result.rows, left.columns),
            right.part(0, place.column, right.rows, result.columns)};
  }

  /// Each subgroup brings some of a tile's rows.
  void fetch_share(Subgroup& subgroup, const Tile<T>& tile, const Matrix<const T>& from, Index row,
                   Index column) const {
    const Index first = tile.rows * subgroup.index() / subgroups;
    const Index end = tile.rows * (subgroup.index() + 1) / subgroups;
    if (end > first) {
      subgroup.load(tile.part(first, 0, end - first, tile.columns), from, row + first, column);
    }
  }
};

/// Sums the products of two tensors of float, BFloat16 or int8_t over pairs of axes. The result,
/// of Wide<T>, has the left operand's other axes and then the right one's; or is [1], with none.
template <typename T, ContractionMemory kMemory> class Contraction final : public TiledKernel {
public:
  using Sum = Wide<T>;

  Contraction(const Extents& left, const Extents& right, const std::vector<AxisPair>& pairs,
              const ContractionAttributes& attributes = {})
      : TiledKernel("contraction"), attributes_(attributes),
        down_(subgroups_along(attributes.wg_tile_m, attributes.sg_tile_m, "m")),
        across_(subgroups_along(attributes.wg_tile_n, attributes.sg_tile_n, "n")) {
    require(kShared || !attributes.double_buffer, "double_buffer needs local memory");
    require(attributes.tile_k > 0, "tile_k must be positive");
    declare_tensors(left, right, pairs);
    sums_ = private_tile<Sum>("sums", attributes.sg_tile_m, attributes.sg_tile_n);
    set_grid(divide_up(result_.rows, attributes.wg_tile_m) *
                 divide_up(result_.columns, attributes.wg_tile_n),
             down_ * across_);
    holders_[0] = declare_holder("");
    holders_[1] = attributes.double_buffer ? declare_holder(", second buffer") : holders_[0];
  }

  Task run(Subgroup& subgroup) const override {
    const Index groups_across = divide_up(result_.columns, attributes_.wg_tile_n);
    const ResultPlace place{subgroup.work_group() / groups_across * attributes_.wg_tile_m,
                            subgroup.work_group() % groups_across * attributes_.wg_tile_n,
                            subgroup.index() / across_ * sums_.rows,
                            subgroup.index() % across_ * sums_.columns};
    const Index row = place.group_row + place.row;
    const Index column = place.group_column + place.column;
    const bool has_result = row < result_.rows && column < result_.columns;
    const Index depth = attributes_.tile_k;
    // A subgroup beyond the result's edge still brings its share of local tiles.
    const Index steps = has_result || kShared ? divide_up(left_.columns, depth) : 0;
    const Index ahead = attributes_.double_buffer ? 1 : 0;
    const auto fetch = [&](Index step) {
      holders_[step % 2].fetch(subgroup, left_, right_, place, step * depth);
    };

    if (ahead == 1) {
      fetch(0);
    }
    subgroup.fill(sums_, Sum{0});
    for (Index step = 0; step < steps; ++step) {
      if (ahead == 0) {
        if (kShared && step > 0) {
          co_await subgroup.barrier(); // The others may still be reading the last step.
        }
        fetch(step);
      }
      co_await subgroup.wait();
      if (kShared) {
        co_await subgroup.barrier();
      }
      if (ahead == 1 && step + 1 < steps) {
        fetch(step + 1);
      }
      if (has_result) {
        const auto operands = holders_[step % 2].operands(place, sums_);
        multiply_add(subgroup, subgroup.read(operands.first), subgroup.read(operands.second));
      }
    }
    if (has_result) {
      subgroup.store(result_, row, column, sums_);
    }
  }

private:
  static constexpr bool kShared = kMemory == ContractionMemory::local;
  using Holder = MemoryHolder<T, kMemory>;

  void declare_tensors(const Extents& left, const Extents& right,
                       const std::vector<AxisPair>& pairs) {
    Axes left_summed;
    Axes right_summed;
    for (const AxisPair pair : pairs) {
      const auto from_left = static_cast<std::size_t>(pair.left);
      const auto from_right = static_cast<std::size_t>(pair.right);
      require(from_left < left.size() && from_right < right.size() &&
                  left[from_left] == right[from_right],
              "left axis " + std::to_string(pair.left) + " and right axis " +
                  std::to_string(pair.right) + " must exist and have one extent");
      left_summed.push_back(pair.left);
      right_summed.push_back(pair.right);
    }
    Extents shape;
    const auto free_axes = [&shape](const Extents& operand, const Axes& summed) {
      Axes free;
      for (const int axis : axes(0, std::ssize(operand))) {
        if (std::find(summed.begin(), summed.end(), axis) == summed.end()) {
          free.push_back(axis);
          shape.push_back(operand[static_cast<std::size_t>(axis)]);
        }
      }
      return free;
    };
    const Axes left_free = free_axes(left, left_summed);
    const Axes right_free = free_axes(right, right_summed);
    left_ = input<T>("left", left, left_free, left_summed);
    right_ = input<T>("right", right, right_summed, right_free);
    shape.resize(std::max<std::size_t>(shape.size(), 1), 1);
    const Index rows = std::ssize(left_free);
    result_ = output<Sum>("result", shape, axes(0, rows), axes(rows, std::ssize(shape) - rows));
    if constexpr (std::is_integral_v<T>) {
      require(left_.columns <= std::numeric_limits<Sum>::max() >>
                  2 * std::numeric_limits<T>::digits,
              "the sum of " + std::to_string(left_.columns) + " products could overflow INT32");
    }
  }

  Holder declare_holder(const std::string& suffix) {
    const Index depth = attributes_.tile_k;
    if constexpr (kShared) {
      return {local_tile<T>("left" + suffix, attributes_.wg_tile_m, depth),
              local_tile<T>("right" + suffix, depth, attributes_.wg_tile_n), down_ * across_};
    } else {
      return {private_tile<T>("left" + suffix, sums_.rows, depth),
              private_tile<T>("right" + suffix, depth, sums_.columns)};
    }
  }

  void multiply_add(Subgroup& subgroup, View<const T> left, View<const T> right) const {
    const View<Sum> sums = subgroup.write(sums_);
    subgroup.compute<T>(left.rows() * left.columns(), right.columns(), [&] {
      for (Index row = 0; row < left.rows(); ++row) {
        const std::span<Sum> line = sums.row(row);
        for (Index k = 0; k < left.columns(); ++k) {
          const Sum factor = left(row, k); // NOLINT(bugprone-signed-char-misuse): a number
          const std::span<const T> values = right.row(k);
          for (std::size_t at = 0; at < line.size(); ++at) {
            line[at] += factor * static_cast<Sum>(values[at]);
          }
        }
      }
    });
  }

  ContractionAttributes attributes_;
  Index down_;
  Index across_;
  Matrix<const T> left_;
  Matrix<const T> right_;
  Matrix<Sum> result_;
  Tile<Sum> sums_;
  Holder holders_[2];
};

} // namespace mlasim::tiled
