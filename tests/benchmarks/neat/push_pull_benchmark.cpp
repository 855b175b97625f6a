// Pushes a 64x48 RGB image through Input -> Output and pulls it, COUNT times on one thread.
#include "pipeline/Graph.h"

int main(int argc, char** argv) {
  using namespace simaai::neat;
  const cv::Mat image(48, 64, CV_8UC3, cv::Scalar(1, 2, 3));
  const TensorList frame{from_cv_mat(image, ImageType::RGB, TensorMemory::CPU)};
  Graph graph;
  Run run = graph.add(nodes::Input()).add(nodes::Output()).build(frame);
  for (long left = argc > 1 ? std::stol(argv[1]) : 0; left > 0; --left) {
    if (!run.push(frame) || !run.pull(1000)) {
      return 1;
    }
  }
  return 0;
}
