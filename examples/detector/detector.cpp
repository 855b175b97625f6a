// Letterboxes 1280x720 pictures into a 640x640 detector, and prints the decoded boxes in the
// pictures' own pixels.
#include <neat.h>

#include <cstdio>

#include "blocks.h"

namespace neat = simaai::neat;

namespace {

constexpr int kFrames = 3;

void detect(const char* archive) {
  neat::Model::Options options;
  options.preprocess.color_convert.input_format = neat::PreprocessColorFormat::RGB;
  options.preprocess.preset = neat::NormalizePreset::COCO_YOLO;
  options.decode_type = neat::BoxDecodeType::YoloV26;
  options.score_threshold = 0.5F;
  options.nms_iou_threshold = 0.5F;
  options.top_k = 24;
  neat::Model model(archive, options);

  for (int frame = 0; frame < kFrames; ++frame) {
    const std::vector<std::uint8_t> pixels = blocks::draw(blocks::scene(frame));
    const cv::Mat picture = cv::Mat(pixels).reshape(3, blocks::kHeight);
    const neat::Tensor payload = model.run(std::vector{picture}).at(0);
    const neat::BoxDecodeResult result =
        neat::decode_bbox_tensor(payload, picture.cols, picture.rows, options.top_k, true);
    for (const neat::Box& box : result.boxes) {
      std::printf("frame %d: %-5s from %4.0f %3.0f to %4.0f %3.0f score %.2f\n", frame,
                  blocks::kColours.at(static_cast<std::size_t>(box.class_id)), box.x1, box.y1,
                  box.x2, box.y2, box.score);
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s build/models/blocks.tar.gz\n", argv[0]);
    return 2;
  }
  try {
    detect(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
