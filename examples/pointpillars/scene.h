#pragma once

#include <array>
#include <cstdint>
#include <vector>

/// A made-up lidar sweep, and the weights of two small networks that find tall things in it.
namespace pillars {

// The canvas of PointPillars for the KITTI data set.
inline constexpr int kRows = 496;
inline constexpr int kColumns = 432;
inline constexpr int kChannels = 64;

inline constexpr int kMaxPillars = 12000;
inline constexpr int kPoints = 8;  ///< In each pillar.
inline constexpr int kValues = 4;  ///< Of each point: x and y within the cell, height, reflectance.
inline constexpr int kStride = 2;  ///< Cells of the canvas to a cell of the heat map.
inline constexpr int kHidden = 16; ///< Channels between the backbone's two layers.
inline constexpr int kHeightValue = 2;

struct Sweep {
  std::vector<float> points = std::vector<float>(std::size_t{kMaxPillars} * kPoints * kValues);
  std::vector<std::int32_t> cells = std::vector<std::int32_t>(std::size_t{kMaxPillars} * 2);
  std::int32_t count = 0;
};

/// From 0 to 1, the same for the same index.
inline float scatter_value(std::uint32_t index) {
  index = (index ^ (index >> 15U)) * 0x2C1B3C6DU + 1;
  index = (index ^ (index >> 12U)) * 0x297A2D39U;
  return static_cast<float>(index >> 8U) / (1U << 24U);
}

/// The top-left cells of the poles, which move from frame to frame. Each covers 2x2 cells.
inline std::array<std::array<int, 2>, 3> poles(int frame) {
  return {{{100 + 10 * frame, 52}, {252, 202 + 10 * frame}, {402 - 10 * frame, 382}}};
}

/// Low returns on every fifth row and column, and tall ones at the poles.
inline Sweep sweep(int frame) {
  Sweep made;
  const auto add = [&](int row, int column, float height) {
    const auto pillar = static_cast<std::uint32_t>(made.count++);
    made.cells[2 * pillar] = row;
    made.cells[2 * pillar + 1] = column;
    for (std::uint32_t at = pillar * kPoints * kValues; at < (pillar + 1) * kPoints * kValues;
         ++at) {
      const float value = scatter_value(at + static_cast<std::uint32_t>(frame) * 1000003U);
      made.points[at] = at % kValues == kHeightValue ? height * value : value;
    }
  };
  for (int row = 4; row < kRows; row += 5) {
    for (int column = 4; column < kColumns; column += 5) {
      add(row, column, 0.1F);
    }
  }
  for (const auto [row, column] : poles(frame)) {
    for (int cell = 0; cell < 4; ++cell) {
      add(row + cell / 2, column + cell % 2, 2.0F);
    }
  }
  return made;
}

/// Of the feature network, for each point: every channel likes height, and mixes in the rest.
inline float feature_weight(int channel, int value) {
  const float mix = scatter_value(static_cast<std::uint32_t>(channel * kValues + value));
  return value == kHeightValue ? 0.5F + mix : 0.4F * (mix - 0.5F);
}

/// Of the backbone's first layer; `tap` counts over channels, then the 2x2 cells.
inline float backbone_weight(int hidden, int tap) {
  return (scatter_value(static_cast<std::uint32_t>(7919 + hidden * 1024 + tap)) - 0.25F) /
         kChannels;
}

inline float head_weight(int hidden) {
  return 2 * scatter_value(static_cast<std::uint32_t>(104729 + hidden)) / kHidden;
}

} // namespace pillars
