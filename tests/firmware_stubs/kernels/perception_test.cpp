#include <cmath>
#include <numeric>

#include "tests/firmware_stubs/kernels/kernel_fixture.h"

namespace mlasim::testing {
namespace {

using enum DType;
using Ints = std::vector<std::int32_t>;

std::vector<Filled> pillars(DType dtype, const Bytes& features, const Ints& places, int count) {
  const std::int64_t rows = std::ssize(places) / 2;
  const auto channels = static_cast<std::int64_t>(features.size() / element_bytes(dtype)) / rows;
  return {{tensor(dtype, {1, rows, 1, channels}), features},
          {tensor(Int32, {rows, 2}), places},
          {tensor(Int32, {1}), Ints{count}}};
}

TensorDesc canvas(DType dtype, std::int64_t channels = 16) {
  return in_tiles(tensor(dtype, {1, 2, 3, channels}), {{1, 1, channels}});
}

TEST(PillarScatter, PlacesTheWorkedInt8Pillar) {
  Bytes features(32);
  std::iota(features.begin(), features.end(), 1);
  Bytes expected(96, 0xFB);
  EXPECT_EQ(run_op(OpKind::PillarScatter, pillars(Int8, features, {1, 2, -9, 99}, 0), canvas(Int8),
                   PillarScatterParams{-5}),
            expected);
  std::copy_n(features.begin(), 16, expected.begin() + 80);
  EXPECT_EQ(run_op(OpKind::PillarScatter, pillars(Int8, features, {1, 2, -9, 99}, 1), canvas(Int8),
                   PillarScatterParams{-5}),
            expected);
}

TEST(PillarScatter, SplitsBf16IntoBytePlanesAndKeepsNanPayloads) {
  Bytes features{0x80, 0x3F, 0xC5, 0xFF};
  features.resize(32);
  Bytes expected(192);
  expected[160] = 0x80;
  expected[176] = 0x3F;
  expected[161] = 0xC5;
  expected[177] = 0xFF;
  EXPECT_EQ(run_op(OpKind::PillarScatter, pillars(BFloat16, features, {1, 2}, 1), canvas(BFloat16),
                   PillarScatterParams{}),
            expected);
}

TEST(PillarScatter, DetessellatesToTheDenseCanvas) {
  Random random(5);
  for (const std::int64_t channels : {16, 48, 64, 144}) {
    const std::int64_t cell = 2 * channels;
    const Bytes features = random_bytes(random, 3 * cell);
    const TensorDesc tiled = canvas(BFloat16, channels);
    const Bytes stored =
        run_op(OpKind::PillarScatter, pillars(BFloat16, features, {1, 0, 0, 1, 1, 2}, 3), tiled,
               PillarScatterParams{});
    Bytes expected(6 * cell);
    for (const auto& [pillar, place] : {std::pair{0, 3}, {1, 1}, {2, 5}}) {
      std::copy_n(&features[pillar * cell], cell, &expected[place * cell]);
    }
    EXPECT_EQ(run_op(OpKind::Detessellate, {{tiled, stored}}, tensor(BFloat16, tiled.shape)),
              expected);
  }
}

TEST(PillarScatter, LetsTheLastOfACellWinAndWarns) {
  Bytes features(48, 1);
  std::fill_n(features.begin() + 32, 16, 3);
  for (const int count : {2, 3}) {
    const std::vector<Filled> inputs = pillars(Int8, features, {0, 1, 1, 1, 0, 1}, count);
    JobBuffers buffers;
    const Bytes stored =
        run_program(*one_op(OpKind::PillarScatter, inputs, canvas(Int8), PillarScatterParams{}),
                    inputs, buffers);
    EXPECT_EQ(stored[16], count == 3 ? 3 : 1);
    ASSERT_EQ(buffers.warnings.size(), count - 2);
    for (const std::string& warning : buffers.warnings) {
      EXPECT_CONTAINS(warning, "pillars 0 and 2 both lie at row 0, column 1");
    }
  }
}

TEST(PillarScatter, NamesTheBadPillarCountOrOperand) {
  const auto why = [](const Ints& places, int count, DType dtype = Int8, int channels = 16,
                      int zero = 0) {
    return refusal(
        OpKind::PillarScatter,
        pillars(dtype, Bytes(places.size() / 2 * channels * element_bytes(dtype)), places, count),
        canvas(dtype, channels), PillarScatterParams{zero});
  };
  EXPECT_CONTAINS(why({0, 0, 2, 1}, 2), "pillar 1 lies at row 2, column 1");
  EXPECT_CONTAINS(why({0, 3}, 1), "pillar 0");
  EXPECT_CONTAINS(why({0, -1}, 1), "pillar 0");
  EXPECT_CONTAINS(why({0, 0}, 2), "count is 2");
  EXPECT_CONTAINS(why({0, 0}, -1), "count is -1");
  EXPECT_CONTAINS(why({0, 0}, 1, Int8, 24), "multiple of 16");
  EXPECT_CONTAINS(why({0, 0}, 1, Float32), "INT8 or BF16");
  EXPECT_CONTAINS(why({0, 0}, 1, BFloat16, 16, 1), "zero point is 1");
  EXPECT_CONTAINS(why({0, 0}, 1, Int8, 16, 128), "zero point is 128");
}

Ints maxima(const Filled& from, std::int64_t lines, int axis = -1) {
  return run_op<std::int32_t>(OpKind::ArgMax, {from}, tensor(Int32, {lines}), ArgMaxParams{axis});
}

TEST(ArgMax, TakesTheFirstMaximumAlongAnyAxis) {
  EXPECT_EQ(maxima({tensor(Int8, {4}), Bytes{3, 7, 7, 1}}, 1), Ints{1});
  const Filled cube{tensor(Int32, {2, 2, 2}), Ints{1, -4, 3, -5, 0, 9, 8, 9}};
  EXPECT_EQ(maxima(cube, 4, 0), (Ints{0, 1, 1, 1}));
  EXPECT_EQ(maxima(cube, 4, 1), (Ints{1, 0, 1, 0}));
  EXPECT_EQ(maxima(cube, 4, 2), (Ints{0, 0, 1, 1}));
  EXPECT_EQ(maxima({tensor(Float32, {2, 3}), std::vector{NAN, -INFINITY, NAN, NAN, NAN, NAN}}, 2),
            (Ints{1, 0}));
  EXPECT_CONTAINS(thrown_message([&] { maxima(cube, 4, 3); }), "no axis 3");
}

TEST(ArgMax, ReadsTheTiledCanvas) {
  Bytes stored(192);
  stored[160 + 3] = 0xFF; // A large low byte must not outweigh another's high byte.
  stored[176 + 3] = 0x3E;
  stored[176 + 9] = 0x3F;
  stored[16] = 0xBF;
  EXPECT_EQ(maxima({canvas(BFloat16), stored}, 6, 3), (Ints{1, 0, 0, 0, 0, 9}));
}

/// The heads of a detector with a 64 x 64 input, grids of 8 and 4 cells a side, and 3 classes.
class Detector {
public:
  explicit Detector(BoxDecodeParams::Head head, float background)
      : params{head, 0.25F, 0.5F, 24, 64, 64},
        bins_(head == BoxDecodeParams::Head::YoloV8 ? 16 : 1) {
    for (std::size_t grid = 0; grid < 2; ++grid) {
      boxes_[grid].resize(kSides[grid] * kSides[grid] * 4 * bins_);
      scores_[grid].assign(kSides[grid] * kSides[grid] * 3, background);
    }
  }

  /// `reach` is in strides: left, top, right, bottom. Each is a multiple of a half.
  void see(std::size_t grid, int column, int row, std::array<float, 4> reach, int label,
           float score) {
    const std::size_t cell = row * kSides[grid] + column;
    scores_[grid][cell * 3 + label] = score;
    for (std::size_t side = 0; side < 4; ++side) {
      float* values = &boxes_[grid][(cell * 4 + side) * bins_];
      if (bins_ == 1) {
        *values = reach[side];
      } else {
        values[static_cast<int>(std::floor(reach[side]))] = 200;
        values[static_cast<int>(std::ceil(reach[side]))] = 200;
      }
    }
  }

  [[nodiscard]] std::vector<Filled> heads(bool interleaved = false) const {
    const auto head = [&](std::size_t grid, const std::vector<float>& values) {
      const std::int64_t side = kSides[grid];
      Filled filled{tensor(Float32, {1, side, side, std::ssize(values) / side / side}), values};
      filled.desc.name = name;
      return filled;
    };
    std::vector<Filled> all{head(0, boxes_[0]), head(1, boxes_[1]), head(0, scores_[0]),
                            head(1, scores_[1])};
    if (interleaved) {
      std::swap(all[1], all[2]);
    }
    return all;
  }

  [[nodiscard]] Bytes payload(JobBuffers buffers = {}, bool interleaved = false) const {
    const std::vector<Filled> inputs = heads(interleaved);
    return run_program(*one_op(OpKind::BoxDecode, inputs, tensor(UInt8, {580}), params), inputs,
                       buffers);
  }

  /// Each box as x, y, width, height, score in hundredths, class.
  [[nodiscard]] std::vector<Ints> boxes(JobBuffers buffers = {}, bool interleaved = false) const {
    const Ints words = values_of<std::int32_t>(payload(std::move(buffers), interleaved));
    std::vector<Ints> found;
    for (auto first = words.begin() + 1; std::ssize(found) < words[0]; first += 6) {
      Ints& box = found.emplace_back(first, first + 6);
      box[4] = static_cast<int>(std::lround(std::bit_cast<float>(box[4]) * 100));
    }
    return found;
  }

  BoxDecodeParams params;
  std::string name;

private:
  static constexpr std::array<std::int64_t, 2> kSides{8, 4};
  std::size_t bins_;
  std::array<std::vector<float>, 2> boxes_;
  std::array<std::vector<float>, 2> scores_;
};

using Head = BoxDecodeParams::Head;
using Boxes = std::vector<Ints>;

TEST(BoxDecode, WritesTheWorkedPayload) {
  Detector detector(Head::Yolo26, -20);
  detector.see(0, 2, 3, {1.25F, 1, 2.5F, 4}, 2, 0);
  Bytes expected{1, 0, 0,  0, 10, 0, 0, 0, 20, 0,    0, 0, 30, 0,
                 0, 0, 40, 0, 0,  0, 0, 0, 0,  0x3F, 2, 0, 0,  0};
  expected.resize(580);
  EXPECT_EQ(detector.payload(), expected);
}

TEST(BoxDecode, SuppressesOverlapsOfOneClassInEitherHeadOrder) {
  Detector detector(Head::YoloV8, 0);
  detector.see(0, 2, 2, {1.5F, 1.5F, 2.5F, 2.5F}, 1, 0.6F);
  detector.see(1, 1, 1, {1, 1, 1, 1}, 1, 0.9F);
  detector.see(0, 3, 3, {2.5F, 2.5F, 1.5F, 1.5F}, 0, 0.7F);
  detector.see(0, 7, 7, {0.5F, 0.5F, 3, 3}, 1, 0.25F);
  detector.see(0, 0, 7, {1, 1, 1, 1}, 2, 0.24F);
  const Boxes expected{{8, 8, 32, 32, 90, 1}, {8, 8, 32, 32, 70, 0}, {56, 56, 8, 8, 25, 1}};
  EXPECT_EQ(detector.boxes(), expected);
  EXPECT_EQ(detector.boxes({}, true), expected);
  detector.params.nms_iou_threshold = 0;
  EXPECT_EQ(detector.boxes().size(), 4);
  detector.params.top_k = 1;
  EXPECT_EQ(detector.boxes(), Boxes{expected[0]});
}

TEST(BoxDecode, MapsBackThroughTheResize) {
  Detector detector(Head::YoloV8, 0);
  detector.see(1, 1, 1, {1, 0.5F, 1, 1}, 0, 0.5F);
  detector.see(0, 0, 0, {0.5F, 0.5F, 0.5F, 0.5F}, 0, 0.9F); // In the padding.
  EXPECT_EQ(detector.boxes({.source_width = 1280, .source_height = 720}),
            (Boxes{{160, 40, 640, 480, 50, 0}}));
  detector.params.original_width = 128;
  detector.params.original_height = 32;
  detector.params.fit = PreprocessParams::Fit::Stretch;
  EXPECT_EQ(detector.boxes({.source_width = 1280, .source_height = 720}).at(1),
            (Ints{16, 8, 64, 12, 50, 0}));
}

TEST(BoxDecode, TellsLogitsFromProbabilitiesByNameThenByRange) {
  const auto score = [](const std::string& name, float background) {
    Detector detector(Head::YoloV8, background);
    detector.name = name;
    detector.see(0, 4, 4, {1, 1, 1, 1}, 0, 1);
    return detector.boxes().at(0)[4];
  };
  EXPECT_EQ(score("out", 0), 100);
  EXPECT_EQ(score("out", -9), 73);
  EXPECT_EQ(score("class_logit_0", 0), 73);
  EXPECT_EQ(score("class_prob_0", -9), 100);
}

TEST(BoxDecode, SkipsNansAndRefusesOtherHeads) {
  Detector detector(Head::Yolo26, NAN);
  detector.see(0, 1, 1, {NAN, 1, 1, 1}, 0, 5);
  EXPECT_EQ(detector.boxes(), Boxes{});
  detector.params.top_k = 25;
  EXPECT_CONTAINS(thrown_message([&] { return detector.payload(); }), "top_k of 25");
  detector.params.head = Head::YoloV8;
  EXPECT_CONTAINS(thrown_message([&] { return detector.payload(); }), "box head of 64 channels");
}

} // namespace
} // namespace mlasim::testing
