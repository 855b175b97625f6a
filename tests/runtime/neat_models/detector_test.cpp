#include <opencv2/core.hpp>

#include "model/Model.h"
#include "nodes/sima/SimaBoxDecode.h"
#include "onnx_writer.h"
#include "pipeline/DetectionTypes.h"
#include "pipeline/FeatureTypes.h"
#include "tests/runtime/neat_models/helpers.h"

namespace simaai::neat {
namespace {

Tensor filled_head(std::int64_t side, std::int64_t depth, float value) {
  return Tensor::from_vector(Floats(side * side * depth, value), {1, side, side, depth});
}

TEST(Detectors, OrientedBoxesAreTaggedAndReadStrictly) {
  const Tensor payload =
      through({nodes::SimaBoxDecode(BoxDecodeType::YoloV26Obb, 0.25, 0, 2, "", 64, 64, 32, 32)},
              {filled_head(1, 4, 0.25F), filled_head(1, 1, 0), filled_head(1, 1, 0.5F)});
  const OrientedDecodeTensors found = decode_obb({payload}).at(0);
  EXPECT_EQ(stored<float>(found.geometry), (Floats{32, 32, 32, 32, 0.5F}));
  EXPECT_EQ(stored<float>(found.scores), Floats{0.5F});
  EXPECT_EQ(stored<std::int32_t>(found.class_ids), Ints{0});
  EXPECT_CONTAINS(thrown_message([&] { decode_bbox({payload}); }), "BBOX_OBB_V1");
  // Each field of the header, a score's sign, a reserved word and an unused record.
  for (const int offset : {0, 4, 6, 8, 12, 16, 20, 24, 28, 55, 60, 64}) {
    Bytes bytes = payload.copy_payload_bytes();
    bytes.at(offset) ^= 0xFFU;
    Tensor damaged = Tensor::from_vector(bytes, {std::ssize(bytes)});
    tag_detection_format(damaged, kDetectionFormatBboxObb);
    EXPECT_CONTAINS(thrown_message([&] { decode_obb_tensor(damaged); }), "BBOX_OBB_V1") << offset;
  }
}

TEST(Detectors, SuperPointsPayloadsAreReadInEitherForm) {
  Floats logits(65, -20);
  logits[8 * 2 + 5] = 0;
  const TensorList heads{Tensor::from_vector(logits, {1, 1, 1, 65}), filled_head(1, 256, 3)};
  BoxDecodeOptions options(BoxDecodeType::SuperPoint);
  const auto points = [&] {
    return decode_superpoint({through({nodes::SimaBoxDecode(options, "", 0, 0, 8, 8)}, heads)})
        .at(0);
  };
  EXPECT_EQ(stored<float>(points().keypoints), (Floats{5, 2}));
  EXPECT_EQ(stored<float>(points().descriptors), Floats(256, 1 / 16.0F));
  options.superpoint.descriptor_output_dtype = TensorDType::BFloat16;
  EXPECT_EQ(stored<std::uint16_t>(points().descriptors), std::vector<std::uint16_t>(256, 0x3D80));
  options.superpoint.descriptor_output_dtype = TensorDType::Int8;
  options.superpoint.output_format = SuperPointOutputFormat::LegacyA65InterleavedV0;
  EXPECT_EQ(stored<std::int8_t>(points().descriptors), Codes(256, 8));
  options.superpoint.profile = SuperPointProfile::PaperBicubicV1;
  EXPECT_CONTAINS(thrown_message(points), "not paper-bicubic-v1");
}

TEST(Detectors, AMissingTopKFailsAtTheBuildAndOtherTypesByName) {
  Model::Options options;
  options.preprocess.preset = NormalizePreset::COCO_YOLO;
  options.decode_type = BoxDecodeType::YoloV26;
  Model model(build_path("models/blocks.tar.gz"), options);
  const std::vector<cv::Mat> picture{cv::Mat::zeros(48, 64, CV_8UC3)};
  EXPECT_CONTAINS(thrown_message([&] { model.run(picture); }), "topk must be > 0");
  options.decode_type = BoxDecodeType::EffDet;
  EXPECT_CONTAINS(thrown_message([&] { Model(build_path("models/blocks.tar.gz"), options); }),
                  "effdet is not modelled");
}

TEST(Detectors, ABatchedModelTakesItsPicturesInOneTensor) {
  const mlasim::testing::TempDir folder;
  mlasim::OnnxWriter net;
  net.output(net.node("Neg", {net.input("x", {1, 3, 1, 1})}));
  net.save(folder.file("net.onnx"));
  const std::string archive = folder.file("net.tar.gz");
  mlasim::testing::run_mlasim({"pack", folder.file("net.onnx"), "--batch", "2", "-o", archive});
  Model::Options options;
  options.preprocess.resize = {.enable = AutoFlag::On, .mode = ResizeMode::Stretch};
  options.preprocess.resize.interpolation = ResizeInterpolation::BoxAverage;
  options.preprocess.normalize.enable = AutoFlag::Off;
  Model model(archive, options);
  EXPECT_EQ(model.input_specs().at(0).shape, (Shape{2, -1, -1, 3}));
  const auto run = [&](const Shape& shape) {
    const Bytes levels{0, 1, 2, 0, 1, 2, 30, 1, 5, 7, 8, 9, 7, 8, 9, 7, 8, 9};
    Tensor pictures = Tensor::from_vector(levels, shape);
    pictures.semantic.image = ImageSpec{ImageSpec::PixelFormat::RGB};
    pictures.layout = TensorLayout::HWC;
    return stored<float>(model.run(TensorList{pictures}).at(0));
  };
  EXPECT_EQ(run({2, 1, 3, 3}), (Floats{-10, -1, -3, -7, -8, -9}));
  model = Model(archive, options);
  EXPECT_CONTAINS(thrown_message([&] { run({2, 3, 3}); }), "one tensor of [2, rows");
}

class Segmenter : public ::testing::Test {
protected:
  mlasim::testing::Outcome run(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", "--report", folder_.file("report.json")});
    arguments.insert(arguments.end(), {"--", build_path("tests/bin/segment_and_crop")});
    return mlasim::testing::run_mlasim(arguments);
  }
  [[nodiscard]] double milliseconds() const {
    return 1e3 * mlasim::testing::read_json(folder_.file("report.json"))["simulated_seconds"]
                     .get<double>();
  }
  double replayed(std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(),
                     {"replay", trace_, "--report", folder_.file("report.json")});
    EXPECT_EQ(mlasim::testing::run_mlasim(arguments).status, 0);
    return milliseconds();
  }

  mlasim::testing::TempDir folder_;
  const std::string trace_ = folder_.file("run.trace");
};

TEST_F(Segmenter, IsChargedForTheMasksThatItMakesAndSoIsItsReplay) {
  EXPECT_EQ(run({"--trace", trace_}).out, "1 2 3 ");
  const double recorded = milliseconds();
  EXPECT_EQ(replayed(), recorded);
  EXPECT_NEAR(replayed({"--set", "a65.mask=1100us"}) - replayed({"--set", "a65.mask=100us"}), 6,
              1e-6);
}

TEST_F(Segmenter, GivesMadeUpObjectsOrSaysWhatWasLeftOut) {
  const auto idle = run({"--timing-only"});
  EXPECT_EQ(idle.out, "0 0 0 ");
  EXPECT_CONTAINS(idle.err, "'classifier' got no frame");
  EXPECT_CONTAINS(idle.err, "--detections N may help");
  EXPECT_CONTAINS(idle.err, "No masks are charged");

  const auto busy = run({"--timing-only", "--detections", "9", "--trace", trace_});
  EXPECT_EQ(busy.out, "5 5 5 ");
  EXPECT_FALSE(mlasim::testing::contains(busy.err, "--detections")) << busy.err;
  const double recorded = milliseconds();
  EXPECT_EQ(replayed(), recorded);

  EXPECT_CONTAINS(run({"--detections", "9"}).err, "--detections had no effect");
}

} // namespace
} // namespace simaai::neat
