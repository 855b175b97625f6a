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
  map.blocked = together == kGroupChannels;
  map.pixel_step = together * map.element;
  map.high_plane = planes ? together : 0;
  map.group_step =
      tiling.cblock ? pixels * map.pixel_step : kGroupChannels * (planes ? 1 : map.element);
  map.used_bytes = pixels * stored * map.element;
  map.stored_bytes =
      static_cast<std::int64_t>(tile_bytes(tiling, tensor.dtype, pixels, map.channels));

  // Long rows are quicker to move. Whole rows of the tensor join up, and one column is a row too.
  if (map.columns == extent[1] || map.columns == 1) {
    map.dense_pixel_step = map.columns == 1 ? map.dense_row_step : map.dense_pixel_step;
    map.columns = pixels;
    map.rows = 1;
  }
  return map;
}

} // namespace

TileWalk::TileWalk(const TensorDesc& tiled) {
  const Tiling& tiling = *tiled.tiling; // NOLINT(bugprone-unchecked-optional-access)
  const std::array<std::int64_t, 4> nhwc = as_nhwc(tiled.shape);
  items_ = nhwc[1] * nhwc[2] * nhwc[3] == 0 ? 0 : nhwc[0];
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
  std::array<std::int64_t, 3> edge{};
  std::size_t ragged = 0;
  for (std::size_t axis = 0; axis < edge.size(); ++axis) {
    edge[axis] = tile_[axis] == extent_[axis] ? 0 : extent_[axis] % tile_[axis];
    ragged |= edge[axis] != 0 ? 1U << axis : 0;
  }
  for (std::size_t cuts = 0; cuts <= ragged; ++cuts) {
    const auto size = [&](std::size_t axis) {
      return (cuts >> axis & 1U) != 0 ? edge[axis] : tile_[axis];
    };
    if ((cuts & ~ragged) == 0) {
      maps_[cuts] = map_tile(tiled, extent_, {size(0), size(1), size(2)});
    }
  }
}

} // namespace mlasim
