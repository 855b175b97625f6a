#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

/// The pictures that the demo model, stripes.tar.gz, tells apart. It takes "image", FP32
/// [1,224,224,3] in RGB order from 0 to 1, and gives "scores", [1,12] probabilities.
namespace stripes {

inline constexpr int kSide = 224;
inline constexpr int kColours = 3;
inline constexpr int kDirections = 4;
inline constexpr int kClasses = kColours * kDirections;

/// For each direction, the step in x and y that crosses the stripes.
inline constexpr std::array<std::array<int, 2>, kDirections> kAcross{
    {{0, 1}, {1, 0}, {1, 1}, {1, -1}}};

/// Such as "green vertical".
inline std::string label(int kind) {
  constexpr std::array kColourNames{"red ", "green ", "blue "};
  constexpr std::array kDirectionNames{"horizontal", "vertical", "rising", "falling"};
  return std::string(kColourNames.at(kind / kDirections)) + kDirectionNames.at(kind % kDirections);
}

/// An RGB picture of one class. The variant changes the stripes' width, place and noise.
inline std::vector<std::uint8_t> draw(int kind, unsigned variant = 0, int width = kSide,
                                      int height = kSide) {
  const auto [across_x, across_y] = kAcross.at(kind % kDirections);
  const double period = width * (0.07 + 0.01 * (variant % 6));
  std::vector<std::uint8_t> pixels;
  pixels.reserve(static_cast<std::size_t>(width) * height * kColours);
  std::uint32_t noise = variant;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double place = (x * across_x + y * across_y + variant * 5.0) / period;
      const double wave = 2 * std::abs(place - std::round(place));
      for (int colour = 0; colour < kColours; ++colour) {
        noise = noise * 1664525U + 1013904223U;
        const double signal = colour == kind / kDirections ? 200 * wave : 0;
        pixels.push_back(static_cast<std::uint8_t>(20 + signal + (noise >> 27U)));
      }
    }
  }
  return pixels;
}

/// The same picture as the model's own input.
inline std::vector<float> draw_tensor(int kind, unsigned variant = 0) {
  const std::vector<std::uint8_t> pixels = draw(kind, variant);
  std::vector<float> values(pixels.begin(), pixels.end());
  for (float& value : values) {
    value /= 255;
  }
  return values;
}

} // namespace stripes
