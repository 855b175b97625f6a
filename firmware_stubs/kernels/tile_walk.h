#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/driver/tensor_desc.h"

namespace mlasim {

/// Tiled layouts keep channels in groups of this many.
inline constexpr std::int64_t kGroupChannels = 16;

/// Where the elements of one tile lie on both sides, in bytes. On the tiled side each row follows
/// the last without a gap.
struct TileMap {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t channels;
  std::int64_t element;
  bool blocked; ///< A group of channels is stored for all the pixels before the next group.
  bool padded;  ///< The last group of channels is stored whole.

  std::int64_t dense_row_step;
  std::int64_t dense_pixel_step;

  std::int64_t pixel_step;
  std::int64_t group_step;
  std::int64_t high_plane; ///< From a BF16 value's low byte to its high byte; otherwise 0.
  std::int64_t used_bytes;
  std::int64_t stored_bytes;
};

/// The tiles of a tiled tensor, in the order in which they are stored.
class TileWalk {
public:
  explicit TileWalk(const TensorDesc& tiled);

  /// Calls `visit(map, dense_offset, tiled_offset)` for each tile.
  template <typename Visit> void for_each(Visit&& visit) const {
    std::int64_t stored = 0;
    for (std::int64_t item = 0; item < items_; ++item) {
      for (std::int64_t channel = 0; channel < extent_[2]; channel += tile_[2]) {
        for (std::int64_t row = 0; row < extent_[0]; row += tile_[0]) {
          for (std::int64_t column = 0; column < extent_[1]; column += tile_[1]) {
            const TileMap& map = maps_[cut(0, row) + 2 * cut(1, column) + 4 * cut(2, channel)];
            const std::int64_t pixel = (item * extent_[0] + row) * extent_[1] + column;
            visit(map, (pixel * extent_[2] + channel) * map.element, stored);
            stored += map.stored_bytes;
          }
        }
      }
    }
  }

private:
  [[nodiscard]] int cut(std::size_t axis, std::int64_t start) const {
    return start + tile_[axis] > extent_[axis] ? 1 : 0;
  }

  std::int64_t items_ = 0;
  std::array<std::int64_t, 3> extent_{};
  std::array<std::int64_t, 3> tile_{};
  /// A bit of the index is set if the edge cuts that axis short. Only those that occur are set up.
  std::array<TileMap, 8> maps_;
};

} // namespace mlasim
