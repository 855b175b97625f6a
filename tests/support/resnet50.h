#pragma once

#include <functional>
#include <string>

#include "onnx_writer.h"

namespace mlasim::testing {

/// Adds the layers of ResNet-50 v1.5, from "images" to "logits". `weights` makes each constant.
inline void add_resnet50(OnnxWriter& net,
                         const std::function<std::string(const OnnxWriter::Ints&)>& weights) {
  using Ints = OnnxWriter::Ints;
  const auto conv = [&](const std::string& value, std::int64_t from, std::int64_t to,
                        std::int64_t window, std::int64_t stride) {
    return net.node("Conv", {value, weights({to, from, window, window})},
                    {{"strides", Ints(2, stride)}, {"pads", Ints(4, window / 2)}});
  };
  const auto relu = [&](const std::string& value) { return net.node("Relu", {value}); };

  std::string value = relu(conv(net.input("images", {1, 3, 224, 224}), 3, 64, 7, 2));
  value = net.node("MaxPool", {value},
                   {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, {"pads", Ints(4, 1)}});
  std::int64_t channels = 64;
  std::int64_t width = 64;
  for (const int blocks : {3, 4, 6, 3}) {
    for (int block = 0; block < blocks; ++block) {
      const std::int64_t stride = block == 0 && width > 64 ? 2 : 1;
      std::string branch = relu(conv(value, channels, width, 1, 1));
      branch = conv(relu(conv(branch, width, width, 3, stride)), width, 4 * width, 1, 1);
      const std::string shortcut = block == 0 ? conv(value, channels, 4 * width, 1, stride) : value;
      value = relu(net.node("Add", {branch, shortcut}));
      channels = 4 * width;
    }
    width *= 2;
  }
  value = net.node("Flatten", {net.node("GlobalAveragePool", {value})});
  net.output(net.node("Gemm", {value, weights({1000, channels})}, {{"transB", 1}}, "logits"));
}

} // namespace mlasim::testing
