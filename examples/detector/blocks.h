#pragma once

#include <array>
#include <cstdint>
#include <vector>

/// Pictures of red, green and blue blocks on grey, for the detector to find.
namespace blocks {

inline constexpr std::array kColours{"red", "green", "blue"};
inline constexpr int kWidth = 1280;
inline constexpr int kHeight = 720;

struct Block {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  int colour = 0;
};

/// The network measures a block only if no other lies in the same rows or columns nearby.
inline std::vector<Block> scene(int frame) {
  return {{90 + 37 * frame, 61, 150, 110, 0},
          {560, 290 + 23 * frame, 70, 170, 1},
          {1010 - 41 * frame, 545, 180, 84, 2}};
}

/// RGB bytes.
inline std::vector<std::uint8_t> draw(const std::vector<Block>& things, int width = kWidth,
                                      int height = kHeight) {
  std::vector<std::uint8_t> pixels(std::size_t{3} * width * height, 90);
  for (const Block& block : things) {
    for (int y = block.top; y < block.top + block.height; ++y) {
      for (int x = block.left; x < block.left + block.width; ++x) {
        for (int colour = 0; colour < 3; ++colour) {
          pixels.at((y * width + x) * 3 + colour) = colour == block.colour ? 255 : 0;
        }
      }
    }
  }
  return pixels;
}

} // namespace blocks
