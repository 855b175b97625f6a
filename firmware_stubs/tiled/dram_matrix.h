#pragma once

#include <cstddef>
#include <vector>

#include "firmware_stubs/tiled/tile_memory.h"

namespace mlasim {

/// A declared tensor as the DMA walks it.
class DramMatrix {
public:
  struct Traffic {
    std::uint64_t bytes = 0;
    std::uint64_t beats = 0; ///< Each moves up to a vector of bytes that are neighbours in DRAM.
  };

  explicit DramMatrix(const tiled::Declaration::Tensor& tensor);

  /// Throws std::out_of_range for a negative row or column.
  [[nodiscard]] Traffic traffic(const tiled::Subgroup::Move& move, tiled::Index vector_bytes) const;
  void load(const tiled::Subgroup::Move& move, const std::byte* tensor, TileMemory& tile) const;
  void store(const tiled::Subgroup::Move& move, std::byte* tensor, TileMemory& tile) const;

private:
  /// The axes that make up the rows, or the columns.
  class Side {
  public:
    Side(const tiled::Extents& shape, const tiled::Axes& axes);

    /// How many of `count` from `first` on exist.
    [[nodiscard]] tiled::Index within(tiled::Index first, tiled::Index count) const;
    [[nodiscard]] tiled::Index offset(tiled::Index index) const;
    /// How many, at most, lie side by side in DRAM.
    [[nodiscard]] tiled::Index adjacent() const;

  private:
    struct Axis {
      tiled::Index extent;
      tiled::Index step;
    };

    tiled::Index size_ = 1;
    std::vector<Axis> axes_; ///< Innermost first; neighbours in memory are merged.
  };

  /// Calls `copy(tensor_offset, tile_bytes, length)` for each run of the move.
  template <typename Copy>
  void for_each_run(const tiled::Subgroup::Move& move, TileMemory& tile, Copy copy) const;

  Side rows_;
  Side columns_;
  tiled::Index element_size_;
};

} // namespace mlasim
