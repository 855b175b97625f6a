// Writes the example's two networks as ONNX files.
#include <iostream>

#include "onnx_writer.h"
#include "scene.h"

namespace {

using mlasim::OnnxWriter;
using namespace pillars;
using Ints = OnnxWriter::Ints;

template <typename Weight>
std::string filters(OnnxWriter& net, int outputs, int inputs, int side, Weight weight) {
  std::vector<float> values;
  for (int output = 0; output < outputs; ++output) {
    for (int tap = 0; tap < inputs * side * side; ++tap) {
      values.push_back(weight(output, tap));
    }
  }
  return net.weights({outputs, inputs, side, side}, values);
}

/// A linear layer on each point, then the maximum over a pillar's points.
void write_features(const std::string& path) {
  OnnxWriter net;
  std::string value = net.input("points", {1, kValues, kMaxPillars, kPoints});
  value = net.node("Conv", {value, filters(net, kChannels, kValues, 1, feature_weight)});
  net.output(net.node("MaxPool", {net.node("Relu", {value})}, {{"kernel_shape", Ints{1, kPoints}}},
                      "features"));
  net.save(path);
}

void write_backbone(const std::string& path) {
  OnnxWriter net;
  std::string value = net.input("canvas", {1, kChannels, kRows, kColumns});
  value = net.node("Conv", {value, filters(net, kHidden, kChannels, kStride, backbone_weight)},
                   {{"strides", Ints{kStride, kStride}}});
  const std::string head =
      filters(net, 1, kHidden, 1, [](int /*output*/, int hidden) { return head_weight(hidden); });
  net.output(net.node("Conv", {net.node("Relu", {value}), head}, {}, "heat"));
  net.save(path);
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: make_pillar_models FEATURES.onnx BACKBONE.onnx\n";
    return 2;
  }
  write_features(argv[1]);
  write_backbone(argv[2]);
}
