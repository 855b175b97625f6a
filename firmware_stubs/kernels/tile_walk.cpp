#include "firmware_stubs/kernels/tile_walk.h"

namespace mlasim {
namespace {

TileMap map_tile(const TensorDesc& tensor, const std::array<std::int64_t, 3>& extent,
                 const std::array<std::int64_t, 3>& tile) {
  const Tiling& tiling = *tensor.tiling; // NOLINT(bugprone-unchecked-optional-access)
  TileMap map{.rows = tile[0], .columns = tile[1], .channels = tile[2]};
  map.element = static_cast<std::int64_t>(element_bytes(tensor.dtype));
  map.padded = tiling.align_c16 || tiling.cblock;
  map.dense_pixel_step = extent[2] * map.element;
  map.dense_row_step = extent[1] * map.dense_pixel_step;

  const std::int64_t pixels = map.rows * map.columns;
  const std::int64_t groups = (map.channels + kGroupChannels - 1) / kGroupChannels;
  const std::int64_t stored = map.padded ? groups * kGroupChannels : map.channels;
  const std::int64_t together = tiling.cblock ? kGroupChannels : stored;
  const bool planes = tensor.dtype == DType::BFloat16;
  map.pixel_step = together * map.element;
  map.high_plane = planes ? together : 0;
  map.group_step =
      tiling.cblock ? pixels * map.pixel_step : kGroupChannels * (planes ? 1 : map.element);
  map.used_bytes = pixels * stored * map.element;
  map.stored_bytes =
      static_cast<std::int64_t>(tile_bytes(tiling, tensor.dtype, pixels, map.channels));

  // Whole rows follow one another on both sides, and one long row is quicker to move.
  if (map.columns == extent[1]) {
    map.columns = pixels;
    map.rows = 1;
  }
  return map;
}

} // namespace

TileWalk::TileWalk(const TensorDesc& tiled) {
  const Tiling& tiling = *tiled.tiling; // NOLINT(bugprone-unchecked-optional-access)
  const std::array<std::int64_t, 4> nhwc = as_nhwc(tiled.shape);
  items_ = tiled.elements() == 0 ? 0 : nhwc[0];
  if (items_ == 0) {
    return;
  }
  for (std::size_t axis = 0; axis < extent_.size(); ++axis) {
    extent_[axis] = nhwc[axis + 1];
    tile_[axis] = std::min(tiling.tile[axis], extent_[axis]);
  }
  // Tiles of whole pixels that lie in raster order, with nothing between them, are one tile.
  const bool raster = tile_[2] == extent_[2] && (tile_[0] == 1 || tile_[1] == extent_[1]);
  const bool pixels_whole = !tiling.cblock || extent_[2] <= kGroupChannels;
  const bool gapless = tiling.align_c16 || tiling.cblock || extent_[2] % kGroupChannels == 0;
  if (raster && pixels_whole && gapless) {
    tile_ = extent_;
  }
  for (std::size_t cuts = 0; cuts < maps_.size(); ++cuts) {
    std::array<std::int64_t, 3> tile = tile_;
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      if ((cuts >> axis & 1U) != 0) {
        tile[axis] = extent_[axis] % tile_[axis];
      }
    }
    if (tile[0] * tile[1] * tile[2] != 0) {
      maps_[cuts] = map_tile(tiled, extent_, tile);
    }
  }
}

} // namespace mlasim
