// The byte shuffles of tessellation. Highway compiles this header once for each target, hence the
// guard that toggles.
#if defined(MLASIM_BYTE_MOVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MLASIM_BYTE_MOVES_INL_H
#undef MLASIM_BYTE_MOVES_INL_H
#else
#define MLASIM_BYTE_MOVES_INL_H
#endif

#include <array>
#include <cstring>
#include <hwy/highway.h>
#include <span>

#include "firmware_stubs/kernels/tile_walk.h"

#undef MLASIM_HAS_VECTORS
#define MLASIM_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

HWY_BEFORE_NAMESPACE();
namespace mlasim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;

/// Sixteen BF16 values to their low bytes and their high bytes.
HWY_INLINE void split_group(const Byte* values, Byte* low, Byte* high) {
#if MLASIM_HAS_VECTORS
  const hn::Full128<Byte> group;
  const auto first = LoadU(group, values);
  const auto second = LoadU(group, values + kGroupChannels);
  StoreU(ConcatEven(group, second, first), group, low);
  StoreU(ConcatOdd(group, second, first), group, high);
#else
  for (std::int64_t channel = 0; channel < kGroupChannels; ++channel) {
    low[channel] = values[2 * channel];
    high[channel] = values[2 * channel + 1];
  }
#endif
}

HWY_INLINE void join_group(const Byte* low, const Byte* high, Byte* values) {
#if MLASIM_HAS_VECTORS
  const hn::Full128<Byte> group;
  const auto lows = LoadU(group, low);
  const auto highs = LoadU(group, high);
  StoreU(InterleaveLower(group, lows, highs), group, values);
  StoreU(InterleaveUpper(group, lows, highs), group, values + kGroupChannels);
#else
  for (std::int64_t channel = 0; channel < kGroupChannels; ++channel) {
    values[2 * channel] = low[channel];
    values[2 * channel + 1] = high[channel];
  }
#endif
}

/// Stores up to 16 channels as a whole group, with zeros after them.
template <bool kPlanes>
HWY_INLINE void pad_group(const Byte* values, std::int64_t channels, Byte* low, Byte* high) {
  constexpr std::int64_t kElement = kPlanes ? 2 : 1;
  for (std::int64_t channel = 0; channel < kGroupChannels; ++channel) {
    low[channel] = channel < channels ? values[kElement * channel] : 0;
    if constexpr (kPlanes) {
      high[channel] = channel < channels ? values[2 * channel + 1] : 0;
    }
  }
}

template <bool kPlanes>
inline constexpr std::int64_t kGroupBytes = kGroupChannels*(kPlanes ? 2 : 1);

#if MLASIM_HAS_VECTORS && HWY_MAX_BYTES >= 32

template <bool kPlanes, typename Tag>
HWY_INLINE hn::Vec<Tag> load_groups(Tag tag, const Byte* from, std::int64_t step) {
  constexpr std::int64_t kGroups = hn::MaxLanes(Tag()) / kGroupBytes<kPlanes>;
  if constexpr (kGroups == 1) {
    return LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return Combine(tag, load_groups<kPlanes>(half, from + kGroups / 2 * step, step),
                   load_groups<kPlanes>(half, from, step));
  }
}

/// Swaps the middle two of each four 8-byte words.
template <typename Tag> HWY_INLINE hn::Vec<Tag> swap_middle(Tag tag, hn::Vec<Tag> bytes) {
  alignas(64) static constexpr std::int64_t kOrder[]{0, 2, 1, 3, 4, 6, 5, 7};
  const hn::Repartition<std::int64_t, Tag> words;
  return BitCast(tag, TableLookupLanes(BitCast(words, bytes), SetTableIndices(words, kOrder)));
}

/// Changes the BF16 groups of a vector to or from byte planes.
template <bool kPlanes, bool kToTiles, typename Tag>
HWY_INLINE hn::Vec<Tag> change_planes(Tag tag, hn::Vec<Tag> groups) {
  alignas(16) static constexpr Byte kSplit[]{0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
  alignas(16) static constexpr Byte kJoin[]{0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
  if constexpr (!kPlanes) {
    return groups;
  } else if constexpr (kToTiles) {
    return swap_middle(tag, TableLookupBytes(groups, LoadDup128(tag, kSplit)));
  } else {
    return TableLookupBytes(swap_middle(tag, groups), LoadDup128(tag, kJoin));
  }
}

template <bool kPlanes, bool kToTiles, typename Tag>
HWY_INLINE void gather_vectors(Tag tag, const Byte*& from, std::int64_t step, Byte*& to,
                               std::int64_t& count, std::int64_t channels) {
  alignas(16) static constexpr Byte kLanes[]{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  constexpr std::int64_t kBytes = hn::MaxLanes(Tag());
  constexpr std::int64_t kGroups = kBytes / kGroupBytes<kPlanes>;
  const auto kept = VecFromMask(tag, LoadDup128(tag, kLanes) < Set(tag, channels));
  for (; count >= kGroups; count -= kGroups, from += kGroups * step, to += kBytes) {
    const auto groups =
        change_planes<kPlanes, kToTiles>(tag, load_groups<kPlanes>(tag, from, step));
    StoreU(channels < kGroupChannels ? groups & kept : groups, tag, to);
  }
}

/// How many groups fill a vector.
template <bool kPlanes>
inline constexpr std::int64_t kSquareSide = HWY_MAX_BYTES / kGroupBytes<kPlanes>;

/// Transposes a square of groups, each line of which is a vector.
template <bool kPlanes, bool kToTiles>
HWY_INLINE void transpose_groups(const Byte* from, std::int64_t from_step, Byte* to,
                                 std::int64_t to_step) {
  constexpr std::int64_t kSide = kSquareSide<kPlanes>;
  const hn::ScalableTag<std::uint64_t> words;
  const hn::ScalableTag<Byte> bytes;
  const auto get = [&](std::int64_t line)
                       HWY_ATTR { return BitCast(words, LoadU(bytes, from + line * from_step)); };
  const auto put = [&](std::int64_t line, auto groups) HWY_ATTR {
    StoreU(change_planes<kPlanes, kToTiles>(bytes, BitCast(bytes, groups)), bytes,
           to + line * to_step);
  };
  if constexpr (kSide == 1) {
    put(0, get(0));
  } else if constexpr (kSide == 2) {
    const auto first = get(0);
    const auto second = get(1);
    put(0, ConcatLowerLower(words, second, first));
    put(1, ConcatUpperUpper(words, second, first));
  } else {
    const auto put_pair = [&](std::int64_t line, auto even, auto odd) HWY_ATTR {
      put(line, OddEvenBlocks(SwapAdjacentBlocks(odd), even));
      put(line + 1, OddEvenBlocks(odd, SwapAdjacentBlocks(even)));
    };
    const std::array lines{get(0), get(1), get(2), get(3)};
    put_pair(0, ConcatLowerLower(words, lines[2], lines[0]),
             ConcatLowerLower(words, lines[3], lines[1]));
    put_pair(2, ConcatUpperUpper(words, lines[2], lines[0]),
             ConcatUpperUpper(words, lines[3], lines[1]));
  }
}

#else

template <bool kPlanes> inline constexpr std::int64_t kSquareSide = 1;

template <bool kPlanes, bool kToTiles>
HWY_INLINE void transpose_groups(const Byte* from, std::int64_t /*from_step*/, Byte* to,
                                 std::int64_t /*to_step*/) {
  if constexpr (!kPlanes) {
    std::memcpy(to, from, kGroupChannels);
  } else if constexpr (kToTiles) {
    split_group(from, to, to + kGroupChannels);
  } else {
    join_group(from, from + kGroupChannels, to);
  }
}

#endif

/// Takes `count` whole groups that lie `step` apart, changes BF16 to or from byte planes, and
/// stores them side by side. On the way to tiles, those after the first `channels` become zeros.
template <bool kPlanes, bool kToTiles>
HWY_INLINE void gather_groups(const Byte* from, std::int64_t step, Byte* to, std::int64_t count,
                              std::int64_t channels = kGroupChannels) {
#if MLASIM_HAS_VECTORS && HWY_MAX_BYTES >= 32
  gather_vectors<kPlanes, kToTiles>(hn::ScalableTag<Byte>(), from, step, to, count, channels);
  gather_vectors<kPlanes, kToTiles>(hn::FixedTag<Byte, kGroupBytes<kPlanes>>(), from, step, to,
                                    count, channels);
#else
  for (; count > 0; --count, from += step, to += kGroupBytes<kPlanes>) {
    if (channels < kGroupChannels) {
      pad_group<kPlanes>(from, channels, to, to + kGroupChannels);
    } else {
      transpose_groups<kPlanes, kToTiles>(from, 0, to, 0);
    }
  }
#endif
}

/// Copies `length` bytes, from kMove to twice that, in one or two moves of a fixed size.
template <std::int64_t kMove, bool kExact> struct ShortCopy {
  std::int64_t length;

  HWY_INLINE void operator()(Byte* to, const Byte* from) const {
    std::memcpy(to, from, kMove);
    if constexpr (!kExact) {
      std::memcpy(to + length - kMove, from + length - kMove, kMove);
    }
  }
};

/// Gives `loop` a copier of 1 to 31 bytes. A call of memcpy for each pixel would cost ten times
/// more.
template <std::int64_t kMove = 16, typename Loop>
HWY_INLINE void with_short_copy(std::int64_t length, Loop loop) {
  if constexpr (kMove == 1) {
    loop(ShortCopy<1, true>{length});
  } else if (length == kMove) {
    loop(ShortCopy<kMove, true>{length});
  } else if (length > kMove) {
    loop(ShortCopy<kMove, false>{length});
  } else {
    with_short_copy<kMove / 2>(length, loop);
  }
}

/// Turns runs of BF16 pixels of up to 8 channels, such as a picture's, to byte planes or back.
/// No byte moves as far as 8 places, so each 16-byte block of the result comes from the two blocks
/// that start a little before it and a little after it.
class PixelShuffle {
public:
  PixelShuffle(std::int64_t channels, bool to_planes)
      : pixel_(channels <= kMaxChannels ? 2 * channels : 0), reach_(channels - 1) {
    if (!usable()) {
      return;
    }
    for (std::int64_t place = 0; place < pixel_; ++place) {
      origin_[place] = static_cast<Byte>(to_planes ? place % channels * 2 + place / channels
                                                   : place / 2 + place % 2 * channels);
    }
    for (std::int64_t place = 0; place < pixel_; ++place) {
      picks_[place] = picks_from(place);
    }
    advance_ = kVector % pixel_;
  }

  [[nodiscard]] bool usable() const { return pixel_ != 0; }

  /// `from` lies in `readable`.
  HWY_INLINE void shuffle(const Byte* from, Byte* to, std::int64_t length,
                          [[maybe_unused]] std::span<const Byte> readable) const {
    std::int64_t begin = 0;
    std::int64_t end = 0;
#if MLASIM_HAS_VECTORS
    if (length >= kVector + 2 * pixel_) {
      begin = from - readable.data() < reach_ ? pixel_ : 0;
      end = length - (readable.data() + readable.size() - from < length + reach_ ? pixel_ : 0);
      const std::int64_t reach = reach_;
      const std::int64_t pixel = pixel_;
      const std::int64_t advance = advance_;
      for (std::int64_t at = begin, place = 0; at + kVector < end; at += kVector) {
        shuffle_vector(from + at, to + at, reach, LoadU(kBytes, picks_[place].data()));
        place += place + advance < pixel ? advance : advance - pixel;
      }
      // The last vector ends with a pixel.
      shuffle_vector(from + end - kVector, to + end - kVector, reach,
                     LoadU(kBytes, picks_[advance == 0 ? 0 : pixel - advance].data()));
    }
#endif
    shuffle_bytes(from, to, begin);
    shuffle_bytes(from + end, to + end, length - end);
  }

private:
  static constexpr std::int64_t kMaxChannels = 8;
#if MLASIM_HAS_VECTORS
  static constexpr hn::ScalableTag<Byte> kBytes{};
  static constexpr std::int64_t kVector = hn::MaxLanes(kBytes);

  static HWY_INLINE void shuffle_vector(const Byte* from, Byte* to, std::int64_t reach,
                                        hn::Vec<hn::ScalableTag<Byte>> picks) {
    const auto before = TableLookupBytes(LoadU(kBytes, from - reach), picks & Set(kBytes, 15));
    const auto after = TableLookupBytes(LoadU(kBytes, from + reach),
                                        (picks - Set(kBytes, 2 * reach)) & Set(kBytes, 15));
    StoreU(IfThenElse(TestBit(picks, Set(kBytes, 16)), after, before), kBytes, to);
  }
#else
  static constexpr std::int64_t kVector = 16;
#endif

  /// For each lane, its byte's distance from the start of the earlier block.
  [[nodiscard]] std::array<Byte, kVector> picks_from(std::int64_t place) const {
    std::array<Byte, kVector> picks{};
    for (std::int64_t lane = 0; lane < kVector; ++lane) {
      picks[lane] = static_cast<Byte>(lane % 16 + origin_[place] - place + reach_);
      place = place + 1 == pixel_ ? 0 : place + 1;
    }
    return picks;
  }

  HWY_INLINE void shuffle_bytes(const Byte* from, Byte* to, std::int64_t length) const {
    for (std::int64_t start = 0; start < length; start += pixel_) {
      for (std::int64_t place = 0; place < pixel_; ++place) {
        to[start + place] = from[start + origin_[place]];
      }
    }
  }

  std::int64_t pixel_;
  std::int64_t reach_;
  std::int64_t advance_ = 0; ///< How much later in a pixel the next vector starts.
  std::array<Byte, 2 * kMaxChannels> origin_{}; ///< Where in a pixel each byte comes from.
  /// By the place in a pixel at which a vector starts.
  alignas(kVector) std::array<std::array<Byte, kVector>, 2 * kMaxChannels> picks_;
};

} // namespace mlasim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
