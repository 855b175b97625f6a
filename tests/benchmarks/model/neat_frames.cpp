// neat_frames ARCHIVE: the time of a frame through Neat's API, with values and checks.

#include <neat.h>

#include "frame_timer.h"

int main(int argc, char** argv) {
  namespace neat = simaai::neat;
  if (argc != 2) {
    return 2;
  }
  neat::Model model(argv[1]);
  const std::vector<float> pixels(std::size_t{224} * 224 * 3, 0.5F);
  print_frame_time([&] {
    const neat::Tensor input = neat::Tensor::from_vector(pixels, {1, 224, 224, 3});
    model.run(neat::TensorList{input}).front().copy_payload_bytes();
  });
}
