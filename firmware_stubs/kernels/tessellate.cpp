// Compiled alone: Highway includes this file once for each target.
#include <array>
#include <cstring>

#include "firmware_stubs/kernels/tensor_kernels.h"
#include "firmware_stubs/kernels/tile_walk.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "firmware_stubs/kernels/tessellate.cpp"
#include "firmware_stubs/kernels/highway_targets.h"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "firmware_stubs/kernels/byte_moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mlasim::HWY_NAMESPACE {
namespace {

/// Moves tiles one way. Both ways share the walk, so each is the other's inverse.
template <bool kToTiles> class TileMover {
public:
  using Dense = std::conditional_t<kToTiles, const Byte*, Byte*>;
  using Tiled = std::conditional_t<kToTiles, Byte*, const Byte*>;

  TileMover(Dense dense, Tiled tiled, const TensorDesc& desc, std::size_t source_bytes)
      : dense_(dense), tiled_(tiled), source_(source(dense, tiled), source_bytes),
        short_pixels_(desc.dtype == DType::BFloat16 ? as_nhwc(desc.shape)[3] : 0, kToTiles) {}

  void operator()(const TileMap& tile, std::int64_t dense_offset, std::int64_t tiled_offset) const {
    const TileMap map = tile; // Stores of bytes could alias the original.
    const Dense dense = dense_ + dense_offset;
    const Tiled tiled = tiled_ + tiled_offset;
    const bool whole_pixels =
        map.pixel_step == map.dense_pixel_step && map.pixel_step == map.channels * map.element;
    if (whole_pixels && (map.high_plane == 0 || short_pixels_.usable())) {
      move_rows(map, dense, tiled);
    } else if (map.high_plane != 0) {
      move_groups<true>(map, dense, tiled);
    } else if (map.element == 1) {
      move_groups<false>(map, dense, tiled);
    } else {
      move_wide_elements(map, dense, tiled);
    }
    if constexpr (kToTiles) {
      if (map.stored_bytes != map.used_bytes) {
        std::memset(tiled + map.used_bytes, 0, map.stored_bytes - map.used_bytes);
      }
    }
  }

private:
  // The processor does not foresee short rows that lie far apart.
  static constexpr std::int64_t kShortRow = 256;
  static constexpr std::int64_t kRowsAhead = 8;

  static HWY_INLINE const Byte* source(Dense dense, Tiled tiled) {
    return kToTiles ? dense : tiled;
  }

  static HWY_INLINE Byte* target(Dense dense, Tiled tiled) {
    if constexpr (kToTiles) {
      return tiled;
    } else {
      return dense;
    }
  }

  template <typename Move>
  static HWY_INLINE void for_each_pixel(const TileMap& map, Dense dense, Tiled tiled, Move move) {
    for (std::int64_t row = 0; row < map.rows; ++row) {
      Dense pixel = dense + row * map.dense_row_step;
#pragma GCC unroll 2
      for (std::int64_t column = 0; column < map.columns; ++column) {
        move(pixel, tiled);
        pixel += map.dense_pixel_step;
        tiled += map.pixel_step;
      }
    }
  }

  HWY_INLINE void move_rows(const TileMap& map, Dense dense, Tiled tiled) const {
    const std::int64_t length = map.columns * map.pixel_step;
    for (std::int64_t row = 0; row < map.rows; ++row) {
      const Dense line = dense + row * map.dense_row_step;
      const Tiled stored = tiled + row * length;
      if (row + kRowsAhead < map.rows && length <= kShortRow) {
        for (std::int64_t at = 0; at < length; at += 64) {
          __builtin_prefetch(line + kRowsAhead * map.dense_row_step + at);
        }
      }
      if (map.high_plane == 0) {
        std::memcpy(target(line, stored), source(line, stored), length);
      } else {
        short_pixels_.shuffle(source(line, stored), target(line, stored), length, source_);
      }
    }
  }

  template <bool kPlanes>
  HWY_INLINE void move_groups(const TileMap& map, Dense dense, Tiled tiled) const {
    constexpr std::int64_t kGroup = kGroupBytes<kPlanes>;
    const std::int64_t groups = map.channels / kGroupChannels;
    const std::int64_t squared = map.blocked ? move_squares<kPlanes>(map, dense, tiled) : 0;
    if (map.group_step == kGroup && (map.blocked || !kPlanes)) {
      for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled stored) HWY_ATTR {
        gather_groups<kPlanes, kToTiles>(source(pixel, stored), kGroup, target(pixel, stored),
                                         groups);
      });
    } else {
      for (std::int64_t group = squared; group < groups; ++group) {
        move_group<kPlanes>(map, dense + group * kGroup, tiled + group * map.group_step);
      }
    }
    if (map.channels % kGroupChannels != 0) {
      move_last_group<kPlanes>(map, dense + groups * kGroup, tiled + groups * map.group_step);
    }
  }

  /// Moves as many of a blocked tile's groups as fill whole vectors, and returns their number.
  template <bool kPlanes>
  static HWY_INLINE std::int64_t move_squares(const TileMap& map, Dense dense, Tiled tiled) {
    constexpr std::int64_t kGroup = kGroupBytes<kPlanes>;
    constexpr std::int64_t kSide = kSquareSide<kPlanes>;
    const std::int64_t groups =
        map.columns < kSide ? 0 : map.channels / kGroupChannels / kSide * kSide;
    const std::int64_t from_step = kToTiles ? map.dense_pixel_step : map.group_step;
    const std::int64_t to_step = kToTiles ? map.group_step : map.dense_pixel_step;
    for (std::int64_t group = 0; group < groups; group += kSide) {
      for (std::int64_t row = 0; row < map.rows; ++row) {
        const Dense line = dense + row * map.dense_row_step + group * kGroup;
        const Tiled stored = tiled + group * map.group_step + row * map.columns * kGroup;
        for (std::int64_t next = 0; next < map.columns; next += kSide) {
          const std::int64_t column = std::min(next, map.columns - kSide);
          const Dense pixels = line + column * map.dense_pixel_step;
          const Tiled blocks = stored + column * kGroup;
          transpose_groups<kPlanes, kToTiles>(source(pixels, blocks), from_step,
                                              target(pixels, blocks), to_step);
        }
      }
    }
    return groups;
  }

  /// One whole group of every pixel.
  template <bool kPlanes>
  HWY_INLINE void move_group(const TileMap& map, Dense dense, Tiled tiled) const {
    if (kToTiles && map.blocked) {
      return gather_rows<kPlanes>(map, dense, tiled, kGroupChannels);
    }
    for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled stored) HWY_ATTR {
      if (map.blocked) {
        gather_groups<kPlanes, kToTiles>(source(pixel, stored), 0, target(pixel, stored), 1);
      } else if constexpr (kToTiles) {
        split_group(pixel, stored, stored + map.high_plane);
      } else {
        join_group(stored, stored + map.high_plane, pixel);
      }
    });
  }

  /// One group of every pixel, on the way to a blocked tile.
  template <bool kPlanes>
  HWY_INLINE void gather_rows(const TileMap& map, Dense dense, Tiled tiled,
                              std::int64_t channels) const {
    for (std::int64_t row = 0; row < map.rows; ++row) {
      const Byte* from = source(dense + row * map.dense_row_step, tiled);
      Byte* to = target(dense, tiled + row * map.columns * kGroupBytes<kPlanes>);
      // A short group is read whole, except at the very end of the tensor.
      std::int64_t count = map.columns;
      while (channels < kGroupChannels && count > 0 &&
             source_.data() + source_.size() - from <
                 (count - 1) * map.dense_pixel_step + kGroupBytes<kPlanes>) {
        Byte* last = to + --count * kGroupBytes<kPlanes>;
        pad_group<kPlanes>(from + count * map.dense_pixel_step, channels, last,
                           last + kGroupChannels);
      }
      gather_groups<kPlanes, true>(from, map.dense_pixel_step, to, count, channels);
    }
  }

  template <bool kPlanes> void move_last_group(const TileMap map, Dense dense, Tiled tiled) const {
    const std::int64_t channels = map.channels % kGroupChannels;
    if (!map.padded) {
      for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled group) HWY_ATTR {
        if constexpr (kPlanes) {
          move_planes(pixel, group, channels, map.high_plane);
        } else {
          std::memcpy(target(pixel, group), source(pixel, group), channels);
        }
      });
    } else if constexpr (kToTiles) {
      if (map.blocked) {
        return gather_rows<kPlanes>(map, dense, tiled, channels);
      }
      for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled group) HWY_ATTR {
        pad_group<kPlanes>(pixel, channels, group, group + map.high_plane);
      });
    } else {
      with_short_copy(channels * map.element, [&](auto copy) HWY_ATTR {
        for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled group) HWY_ATTR {
          if constexpr (kPlanes) {
            std::array<Byte, 2 * kGroupChannels> joined;
            join_group(group, group + map.high_plane, joined.data());
            copy(pixel, joined.data());
          } else {
            copy(pixel, group);
          }
        });
      });
    }
  }

  static HWY_INLINE void move_planes(Dense pixel, Tiled low, std::int64_t channels,
                                     std::int64_t high_plane) {
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      for (const std::int64_t half : {0, 1}) {
        const Dense value = pixel + 2 * channel + half;
        const Tiled stored = low + channel + half * high_plane;
        *target(value, stored) = *source(value, stored);
      }
    }
  }

  static void move_wide_elements(const TileMap& map, Dense dense, Tiled tiled) {
    const std::int64_t whole = kGroupChannels * map.element;
    for (std::int64_t left = map.channels * map.element; left > 0; left -= whole) {
      const std::int64_t length = std::min(left, whole);
      for_each_pixel(map, dense, tiled, [&](Dense pixel, Tiled group) HWY_ATTR {
        std::memcpy(target(pixel, group), source(pixel, group), length);
        if constexpr (kToTiles) {
          std::memset(group + length, 0, map.padded ? whole - length : 0);
        }
      });
      dense += length;
      tiled += left > whole ? map.group_step : 0;
    }
  }

  Dense dense_;
  Tiled tiled_;
  std::span<const Byte> source_;
  PixelShuffle short_pixels_;
};

void tessellate_loop(TensorIn from, TensorOut to) {
  TileWalk(to.desc).for_each(TileMover<true>(reinterpret_cast<const Byte*>(from.bytes.data()),
                                             reinterpret_cast<Byte*>(to.bytes.data()), to.desc,
                                             from.bytes.size()));
}

void detessellate_loop(TensorIn from, TensorOut to) {
  TileWalk(from.desc).for_each(TileMover<false>(reinterpret_cast<Byte*>(to.bytes.data()),
                                                reinterpret_cast<const Byte*>(from.bytes.data()),
                                                from.desc, from.bytes.size()));
}

} // namespace
} // namespace mlasim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlasim {

HWY_EXPORT(tessellate_loop);
HWY_EXPORT(detessellate_loop);

void tessellate(TensorIn from, TensorOut to) { HWY_DYNAMIC_DISPATCH(tessellate_loop)(from, to); }

void detessellate(TensorIn from, TensorOut to) {
  HWY_DYNAMIC_DISPATCH(detessellate_loop)(from, to);
}

} // namespace mlasim
#endif
