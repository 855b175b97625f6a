#pragma once

#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "subgroup.h"

namespace mlasim {
namespace tiled {

using Extents = std::vector<Index>;
using Axes = std::vector<int>;

/// All that a kernel says of itself before it runs.
struct Declaration {
  struct Tensor {
    std::string name;
    Type type;
    Extents shape;
    Axes row_axes;
    Axes column_axes;
    bool is_output;
  };

  struct Storage {
    std::string name;
    Type type;
    Index rows;
    Index columns;
    bool is_local;
  };

  std::string name;
  std::vector<Tensor> tensors;
  std::vector<Storage> tiles;
  std::uint32_t counters = 0;
  Index work_groups = 1;
  Index subgroups = 1;
};

inline constexpr Index kMaxBytes = Index{8} << 30; ///< Of a tensor or a tile.
inline constexpr Index kMaxSubgroups = 64;

} // namespace tiled

/// A kernel for the CVU. The constructor declares its tensors, tiles and grid, and throws
/// std::invalid_argument if they make no sense. See docs/tiled-kernels.md.
class TiledKernel {
public:
  virtual ~TiledKernel() = default;

  /// The body, run by every subgroup of every work group. Its time comes from a run without
  /// values, so the calls that it makes must not depend on them.
  virtual tiled::Task run(tiled::Subgroup& subgroup) const = 0;

  [[nodiscard]] const tiled::Declaration& declaration() const { return declared_; }

protected:
  explicit TiledKernel(std::string name) { declared_.name = std::move(name); }

  /// The frame's next tensor. Its last axis is the columns, and the others the rows.
  template <typename T>
  tiled::Matrix<const T> input(std::string name, const tiled::Extents& shape) {
    return declare<const T>(std::move(name), shape, axes(0, std::ssize(shape) - 1),
                            axes(std::ssize(shape) - 1, 1));
  }

  /// The same with any axes as rows and columns, outermost first. The DMA gathers them.
  template <typename T>
  tiled::Matrix<const T> input(std::string name, const tiled::Extents& shape, tiled::Axes rows,
                               tiled::Axes columns) {
    return declare<const T>(std::move(name), shape, std::move(rows), std::move(columns));
  }

  template <typename T> tiled::Matrix<T> output(std::string name, const tiled::Extents& shape) {
    return declare<T>(std::move(name), shape, axes(0, std::ssize(shape) - 1),
                      axes(std::ssize(shape) - 1, 1));
  }

  template <typename T>
  tiled::Matrix<T> output(std::string name, const tiled::Extents& shape, tiled::Axes rows,
                          tiled::Axes columns) {
    return declare<T>(std::move(name), shape, std::move(rows), std::move(columns));
  }

  /// In the scratchpad; each work group has one.
  template <typename T>
  tiled::Tile<T> local_tile(std::string name, tiled::Index rows, tiled::Index columns) {
    return {declare_tile({std::move(name), tiled::type_of<T>(), rows, columns, true})};
  }

  /// In a core's own memory; each subgroup has one.
  template <typename T>
  tiled::Tile<T> private_tile(std::string name, tiled::Index rows, tiled::Index columns) {
    return {declare_tile({std::move(name), tiled::type_of<T>(), rows, columns, false})};
  }

  /// `count` counters with consecutive ids; returns the first.
  tiled::Counter counters(std::uint32_t count = 1) {
    return {std::exchange(declared_.counters, declared_.counters + count)};
  }

  void set_grid(tiled::Index work_groups, tiled::Index subgroups) {
    require(work_groups > 0, "it has no work group");
    require(subgroups > 0 && subgroups <= tiled::kMaxSubgroups,
            "a work group has " + std::to_string(subgroups) + " subgroups, not 1 to " +
                std::to_string(tiled::kMaxSubgroups));
    declared_.work_groups = work_groups;
    declared_.subgroups = subgroups;
  }

  void require(bool holds, const std::string& otherwise) const {
    if (!holds) {
      throw std::invalid_argument("kernel '" + declared_.name + "': " + otherwise);
    }
  }

  /// How many subgroups' tiles make a work group's along one axis, such as "n".
  tiled::Index subgroups_along(tiled::Index work_group, tiled::Index subgroup,
                               const std::string& axis) const {
    require(subgroup > 0 && work_group > 0 && work_group % subgroup == 0,
            "wg_tile_" + axis + " (" + std::to_string(work_group) +
                ") must be a positive multiple of sg_tile_" + axis + " (" +
                std::to_string(subgroup) + ")");
    require(work_group / subgroup <= tiled::kMaxSubgroups,
            "wg_tile_" + axis + " holds more than " + std::to_string(tiled::kMaxSubgroups) +
                " subgroups");
    return work_group / subgroup;
  }

  /// `count` axes in order, from `first` on.
  static tiled::Axes axes(tiled::Index first, tiled::Index count) {
    tiled::Axes range(count > 0 ? static_cast<std::size_t>(count) : 0);
    std::iota(range.begin(), range.end(), static_cast<int>(first));
    return range;
  }

private:
  void require_extents(const std::string& name, const tiled::Extents& shape,
                       tiled::Index bytes) const {
    require(!shape.empty(), "'" + name + "' has no axis");
    for (const tiled::Index extent : shape) {
      require(extent > 0, "'" + name + "' has an axis of " + std::to_string(extent) + " elements");
      require(extent <= tiled::kMaxBytes / bytes, "'" + name + "' is over the limit of 8 GiB");
      bytes *= extent;
    }
  }

  template <typename T>
  tiled::Matrix<T> declare(std::string name, const tiled::Extents& shape, tiled::Axes rows,
                           tiled::Axes columns) {
    require_extents(name, shape, sizeof(T));
    const std::string misnamed = "each axis of '" + name + "' must be named once";
    require(rows.size() + columns.size() == shape.size(), misnamed);
    tiled::Extents unused = shape;
    const auto extent_of = [&](const tiled::Axes& side) {
      tiled::Index extent = 1;
      for (const int axis : side) {
        const auto at = static_cast<std::size_t>(axis);
        require(at < unused.size() && unused[at] != 0, misnamed);
        extent *= std::exchange(unused[at], 0);
      }
      return extent;
    };
    const tiled::Matrix<T> matrix{static_cast<std::uint32_t>(declared_.tensors.size()),
                                  extent_of(rows), extent_of(columns)};
    declared_.tensors.push_back({std::move(name), tiled::type_of<std::remove_const_t<T>>(), shape,
                                 std::move(rows), std::move(columns), !std::is_const_v<T>});
    return matrix;
  }

  tiled::TileRegion declare_tile(const tiled::Declaration::Storage& tile) {
    require_extents(tile.name, {tile.rows, tile.columns}, 1);
    declared_.tiles.push_back(tile);
    return {static_cast<std::uint32_t>(declared_.tiles.size() - 1), 0, 0, tile.rows, tile.columns};
  }

  tiled::Declaration declared_;
};

} // namespace mlasim
