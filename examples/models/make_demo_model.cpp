// Writes a small convolutional classifier whose filters are designed, not trained, and samples for
// `mlasim pack`. A colour's stripes change along every line but their own, so a class scores by how
// much its colour changes across its direction, less how much it changes along it.

#include <filesystem>
#include <fstream>
#include <iostream>

#include "onnx_writer.h"
#include "stripes.h"

namespace {

using mlasim::OnnxWriter;
using Ints = OnnxWriter::Ints;
using stripes::kClasses;
using stripes::kColours;
using stripes::kDirections;

constexpr int kWindow = 5;
constexpr int kTaps = kWindow * kWindow;

/// For each class, the slope of its colour across its stripes, by least squares over the window.
std::vector<float> slope_filters() {
  std::vector<float> filters(static_cast<std::size_t>(kClasses) * kColours * kTaps);
  for (int kind = 0; kind < kClasses; ++kind) {
    const auto [across_x, across_y] = stripes::kAcross.at(kind % kDirections);
    const double length = std::hypot(across_x, across_y);
    for (int tap = 0; tap < kTaps; ++tap) {
      const int x = tap % kWindow - kWindow / 2;
      const int y = tap / kWindow - kWindow / 2;
      filters.at((kind * kColours + kind / kDirections) * kTaps + tap) =
          static_cast<float>((x * across_x + y * across_y) / length / 50);
    }
  }
  return filters;
}

std::vector<float> contrast_matrix() {
  constexpr float kGain = 80;
  std::vector<float> matrix(static_cast<std::size_t>(kClasses) * kClasses);
  for (int kind = 0; kind < kClasses; ++kind) {
    matrix.at(kind * kClasses + kind) = kGain;
    matrix.at(kind * kClasses + (kind ^ 1)) = -kGain; // Its partner is at right angles.
  }
  return matrix;
}

void write_model(const std::string& path) {
  OnnxWriter net;
  std::string value = net.input("image", {1, kColours, stripes::kSide, stripes::kSide});
  value = net.node("Conv",
                   {value, net.weights({kClasses, kColours, kWindow, kWindow}, slope_filters())},
                   {{"strides", Ints{2, 2}}});
  value = net.node("Flatten", {net.node("GlobalAveragePool", {net.node("Abs", {value})})});
  value = net.node("MatMul", {value, net.weights({kClasses, kClasses}, contrast_matrix())});
  net.output(net.node("Softmax", {value}, {}, "scores"));
  net.save(path);
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: make_demo_model MODEL.onnx SAMPLES.bin\n";
    return 2;
  }
  std::filesystem::create_directories(std::filesystem::absolute(argv[1]).parent_path());
  write_model(argv[1]);
  std::ofstream samples(argv[2], std::ios::binary);
  for (int kind = 0; kind < kClasses; ++kind) {
    const std::vector<float> values = stripes::draw_tensor(kind, kind);
    samples.write(reinterpret_cast<const char*>(values.data()),
                  static_cast<std::streamsize>(values.size() * sizeof(float)));
  }
  return samples.flush() ? 0 : 1;
}
