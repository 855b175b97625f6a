#pragma once

#include <neat.h>

#include <functional>
#include <thread>

/// Shrinks pictures on the CVU, and hands each result to a callback on a thread of its own.
class Thumbnailer {
public:
  static constexpr int kSide = 32;
  using Callback = std::function<void(const std::vector<std::uint8_t>& rgb)>;

  Thumbnailer(const cv::Mat& example, Callback on_thumbnail)
      : run_(build(example)), consumer_([this, deliver = std::move(on_thumbnail)] {
          while (const auto sample = run_.pull()) {
            deliver(simaai::neat::require_single_tensor(*sample).copy_dense_bytes_tight());
          }
        }) {}

  ~Thumbnailer() { run_.stop(); }

  /// Waits for room.
  bool submit(const cv::Mat& picture) { return run_.push(as_input(picture)); }

  /// Returns once every picture so far has been delivered.
  void finish() {
    run_.close_input();
    consumer_.join();
  }

private:
  static simaai::neat::TensorList as_input(const cv::Mat& picture) {
    return {simaai::neat::Tensor::from_cv_mat(picture, simaai::neat::ImageType::RGB)};
  }

  static simaai::neat::Run build(const cv::Mat& example) {
    namespace nodes = simaai::neat::nodes;
    simaai::neat::PreprocOptions resize;
    resize.set_input_shape({example.rows, example.cols, 3});
    resize.set_output_shape({kSide, kSide, 3});
    resize.output_dtype = "UINT8";
    resize.normalize = false;
    resize.aspect_ratio = false;
    resize.tessellate = false;
    simaai::neat::Graph graph;
    graph.add(nodes::Input()).add(nodes::Preproc(resize)).add(nodes::Output());
    return graph.build(as_input(example));
  }

  simaai::neat::Run run_;
  std::jthread consumer_; // Last, so that it is joined before the run goes.
};
