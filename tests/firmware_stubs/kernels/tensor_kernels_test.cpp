#include <bit>
#include <cmath>
#include <hwy/targets.h>
#include <numeric>

#include "firmware_stubs/kernels/numerics.h"
#include "tests/firmware_stubs/kernels/kernel_fixture.h"

namespace mlasim::testing {
namespace {

using enum DType;
using Codes = std::vector<std::int8_t>;
using Floats = std::vector<float>;

/// Runs each test on every instruction set that this processor has.
class OnEveryTarget : public ::testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

std::vector<std::int64_t> targets() {
  std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
  std::erase(all, HWY_SSSE3);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Kernels, OnEveryTarget, ::testing::ValuesIn(targets()),
                         [](const auto& each) { return hwy::TargetName(each.param); });

/// Long enough for each value to pass through the vector loop and its tail.
template <typename T> std::vector<T> repeated(const std::vector<T>& values) {
  std::vector<T> many;
  for (int copy = 0; copy < 67; ++copy) {
    many.insert(many.end(), values.begin(), values.end());
  }
  return many;
}

Codes quantized(const Floats& values, Quantization by, Rounding rounding = Rounding::NearestEven) {
  const Floats many = repeated(values);
  const Shape shape{std::ssize(many)};
  const Codes codes = run_op<std::int8_t>(OpKind::Quantize, {{tensor(Float32, shape), many}},
                                          tensor(Int8, shape, {by}), QuantizeParams{rounding});
  Codes first(codes.begin(), codes.begin() + std::ssize(values));
  EXPECT_EQ(codes, repeated(first));
  return first;
}

TEST_P(OnEveryTarget, QuantizesTheWorkedExamples) {
  EXPECT_EQ(quantized({0.125F, 0.375F, 0.625F, -0.375F, 40}, {4, -3}),
            (Codes{-3, -1, -1, -5, 127}));
  EXPECT_EQ(quantized({0, 114.0F / 255, 0.5F, 1}, {254.9999849195601, -128}),
            (Codes{-128, -14, -1, 127}));
  EXPECT_EQ(quantized({NAN, INFINITY, -INFINITY, 3e9F, -3e9F}, {4, -3}),
            (Codes{-3, 127, -128, 127, -128}));
}

TEST_P(OnEveryTarget, RoundsBeforeAddingTheZeroPoint) {
  const Floats values{1.5F, 2.5F, -1.5F, 0.25F, -0.25F};
  EXPECT_EQ(quantized(values, {1, 11}, Rounding::NearestEven), (Codes{13, 13, 9, 11, 11}));
  EXPECT_EQ(quantized(values, {1, 11}, Rounding::TowardZero), (Codes{12, 13, 10, 11, 11}));
  EXPECT_EQ(quantized(values, {1, 11}, Rounding::Up), (Codes{13, 14, 10, 12, 11}));
  EXPECT_EQ(quantized(values, {1, 11}, Rounding::Down), (Codes{12, 13, 9, 11, 10}));
}

TEST_P(OnEveryTarget, DequantizesByTheReciprocal) {
  constexpr double kScale = 8.084461464679606;
  Codes codes(256);
  std::iota(codes.begin(), codes.end(), -128);
  const Floats values = run_op<float>(
      OpKind::Dequantize, {{tensor(Int8, {256}, {{kScale, -56}}), codes}}, tensor(Float32, {256}));
  EXPECT_EQ(values[128 + 10], 8.1638098F);
  int unlike_division = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    unlike_division += values[i] != static_cast<float>(codes[i] + 56) / float{kScale} ? 1 : 0;
  }
  EXPECT_EQ(unlike_division, 81);
}

TEST_P(OnEveryTarget, GivesTheBitsOfTheOneElementFormulas) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const DType dtype = std::array{UInt8, Int8, UInt16, Int16, Int32}[trial % 5];
    const auto rounding = static_cast<Rounding>(trial / 5 % 4);
    const Shape shape{between(random, 1, 90), between(random, 1, 35)};
    std::vector<Quantization> channels(random.below(2) == 0 ? 1 : shape[1]);
    for (Quantization& channel : channels) {
      channel = {std::ldexp(1 + random.below(3) * 0.37, static_cast<int>(between(random, -2, 9))),
                 static_cast<std::int32_t>(between(random, -200, 200))};
    }
    Floats values = values_of<float>(random_bytes(random, 4 * shape[0] * shape[1]));
    for (std::size_t i = 0; i < values.size(); i += 1 + random.below(2)) {
      values[i] = static_cast<float>(between(random, -400, 400)) / 8;
    }
    const TensorDesc coded = tensor(dtype, shape, channels);
    const Bytes codes = run_op(OpKind::Quantize, {{tensor(Float32, shape), values}}, coded,
                               QuantizeParams{rounding});
    const Floats back = run_op<float>(OpKind::Dequantize, {{coded, codes}}, tensor(Float32, shape));
    with_integer_type(dtype, [&]<typename Code>(Code) {
      const std::vector<Code> got = values_of<Code>(codes);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto [wide_scale, zero] = channels[i % channels.size()];
        const auto scale = static_cast<float>(wide_scale);
        ASSERT_TRUE(got[i] == quantize_value<Code>(values[i], scale, zero, rounding) &&
                    back[i] == dequantize_value(got[i], 1 / scale, zero))
            << "trial " << trial << ", element " << i;
      }
    });
  }
}

TEST_P(OnEveryTarget, CastsToNearestEvenAndKeepsSpecialValues) {
  const auto wide =
      repeated<std::uint32_t>({0x3F808000, 0x3F818000, 0x3F80C000, 0x7F7FFFFF, 0xFF800000,
                               0x80000000, 0x00018000, 0xFFFFFFFF, 0x7F800001});
  const auto narrow = repeated<std::uint16_t>(
      {0x3F80, 0x3F82, 0x3F81, 0x7F80, 0xFF80, 0x8000, 0x0002, 0x7FC0, 0x7FC0});
  const Shape shape{std::ssize(wide)};
  EXPECT_EQ(run_op<std::uint16_t>(OpKind::Cast, {{tensor(Float32, shape), wide}},
                                  tensor(BFloat16, shape)),
            narrow);
  std::vector<std::uint32_t> widened(narrow.size());
  std::ranges::transform(narrow, widened.begin(), [](std::uint32_t bits) { return bits << 16U; });
  EXPECT_EQ(run_op<std::uint32_t>(OpKind::Cast, {{tensor(BFloat16, shape), narrow}},
                                  tensor(Float32, shape)),
            widened);
}

Bytes tessellated(const TensorDesc& dense, const Bytes& bytes, const Tiling& tiling) {
  return run_op(OpKind::Tessellate, {{dense, bytes}}, in_tiles(dense, tiling));
}

TEST_P(OnEveryTarget, CutsEdgeTilesShortAndRoundsEachToSixteenBytes) {
  Bytes expected(64);
  for (const auto& [offset, value] :
       {std::pair{1, 1}, {2, 3}, {3, 4}, {16, 2}, {17, 5}, {32, 6}, {33, 7}, {48, 8}}) {
    expected[offset] = value;
  }
  EXPECT_EQ(tessellated(tensor(Int8, {1, 3, 3, 1}), {0, 1, 2, 3, 4, 5, 6, 7, 8}, {{2, 2, 1}}),
            expected);
}

TEST_P(OnEveryTarget, PlacesTheWorkedElement) {
  const auto only = [](std::size_t size, const std::vector<std::pair<int, int>>& set) {
    Bytes bytes(size);
    for (const auto& [offset, value] : set) {
      bytes[offset] = value;
    }
    return bytes;
  };
  const Shape shape{1, 2, 3, 33};
  const Bytes codes = only(198, {{33 + 17, 9}});
  EXPECT_EQ(tessellated(tensor(Int8, shape), codes, {{2, 3, 33}, true, false}),
            only(288, {{65, 9}}));
  EXPECT_EQ(tessellated(tensor(Int8, shape), codes, {{2, 3, 33}, true, true}),
            only(288, {{113, 9}}));
  EXPECT_EQ(tessellated(tensor(BFloat16, shape), only(396, {{100, 0x80}, {101, 0x3F}}),
                        {{2, 3, 33}, true, true}),
            only(576, {{225, 0x80}, {241, 0x3F}}));
}

/// The layout's rules, a byte at a time.
Bytes tessellate_slowly(const TensorDesc& dense, const Bytes& bytes, const Tiling& tiling,
                        std::uint8_t padding) {
  const auto [items, height, width, depth] = as_nhwc(dense.shape);
  const auto e = static_cast<std::int64_t>(element_bytes(dense.dtype));
  Bytes stored;
  const auto add_tile = [&, height = height, width = width,
                         depth = depth](std::int64_t n, std::int64_t top, std::int64_t left,
                                        std::int64_t front) {
    const std::int64_t h = std::min(tiling.tile[0], height - top);
    const std::int64_t w = std::min(tiling.tile[1], width - left);
    const std::int64_t c = std::min(tiling.tile[2], depth - front);
    const std::int64_t kept = tiling.align_c16 || tiling.cblock ? (c + 15) / 16 * 16 : c;
    const std::int64_t span = tiling.cblock ? 16 : kept;
    const std::size_t start = stored.size();
    stored.resize(start + (h * w * kept * e + 15) / 16 * 16, padding);
    for (std::int64_t i = 0; i < h * w * c * e; ++i) {
      const std::int64_t byte = i % e;
      const std::int64_t k = i / e % c;
      const std::int64_t p = i / e / c;
      const std::int64_t within =
          dense.dtype == BFloat16 ? k % span + byte * span : k % span * e + byte;
      stored[start + (k / span * h * w + p) * span * e + within] =
          bytes[(((n * height + top + p / w) * width + left + p % w) * depth + front + k) * e +
                byte];
    }
  };
  for (std::int64_t n = 0; n < items; ++n) {
    for (std::int64_t front = 0; front < depth; front += tiling.tile[2]) {
      for (std::int64_t top = 0; top < height; top += tiling.tile[0]) {
        for (std::int64_t left = 0; left < width; left += tiling.tile[1]) {
          add_tile(n, top, left, front);
        }
      }
    }
  }
  return stored;
}

TEST_P(OnEveryTarget, TessellatesRandomShapesByTheRulesAndBack) {
  Random random(2);
  for (int trial = 0; trial < 900; ++trial) {
    const std::int64_t channels = trial % 4 == 0   ? between(random, 1, 9)
                                  : trial % 4 == 1 ? 16 * between(random, 1, 9)
                                                   : between(random, 1, 70);
    const Shape shape{between(random, 1, 2), between(random, 1, trial % 7 == 0 ? 20 : 4),
                      between(random, 1, 14 + 130 / channels), channels};
    const TensorDesc dense =
        tensor(std::array{Int8, BFloat16, Int8, BFloat16, Int32}[trial % 5], shape);
    const auto extent = [&](std::int64_t whole) {
      return random.below(2) == 0 ? whole : between(random, 1, whole + 1);
    };
    const Tiling tiling{
        {extent(shape[1]), extent(shape[2]), extent(channels)}, trial % 3 != 0, trial % 3 == 2};
    const Bytes bytes = random_bytes(random, dense.bytes());
    SCOPED_TRACE("trial " + std::to_string(trial) + ", " + describe(dense));
    ASSERT_EQ(tessellated(dense, bytes, tiling), tessellate_slowly(dense, bytes, tiling, 0));
    ASSERT_EQ(run_op(OpKind::Detessellate,
                     {{in_tiles(dense, tiling), tessellate_slowly(dense, bytes, tiling, 0xA5)}},
                     dense),
              bytes);
  }
}

TEST(Slice, TakesAnyBox) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    Shape whole(3);
    Shape box(3);
    Shape begin(3);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      whole[axis] = between(random, 1, 5);
      box[axis] = between(random, 1, whole[axis]);
      begin[axis] = between(random, 0, whole[axis] - box[axis]);
    }
    std::vector<std::int16_t> values(whole[0] * whole[1] * whole[2]);
    std::iota(values.begin(), values.end(), 0);
    std::vector<std::int16_t> expected;
    std::ranges::copy_if(values, std::back_inserter(expected), [&](std::int64_t index) {
      const Shape at{index / whole[2] / whole[1], index / whole[2] % whole[1], index % whole[2]};
      return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
        return at[axis] >= begin[axis] && at[axis] < begin[axis] + box[axis];
      });
    });
    ASSERT_EQ(run_op<std::int16_t>(OpKind::Slice, {{tensor(Int16, whole), values}},
                                   tensor(Int16, box), SliceParams{begin}),
              expected);
  }
}

TEST(Execute, ChainsOpsThroughScratchAtOddOffsets) {
  const std::vector<Filled> inputs{{tensor(UInt8, {1}), Bytes{7}},
                                   {tensor(Float32, {40}), Floats(40, 1.5F)}};
  JobBuilder job("chain", Unit::Cvu, {inputs[0].desc, inputs[1].desc});
  const auto packed = job.add(OpKind::Copy, {job.input(0), job.input(1)}, tensor(UInt8, {161}));
  const TensorDesc tiled = in_tiles(tensor(Int8, {1, 2, 4, 5}, {{2, 1}}), {{2, 3, 5}, true, true});
  const auto codes = job.add(OpKind::Quantize, JobBuilder::view(packed, 1, inputs[1].desc), tiled);
  JobBuffers buffers;
  const auto program = job.finish({job.add(OpKind::Dequantize, codes, tensor(BFloat16, {40}))});
  EXPECT_EQ(values_of<std::uint16_t>(run_program(*program, inputs, buffers)),
            std::vector<std::uint16_t>(40, 0x3FC0));
}

TEST(CheckProgram, NamesTheStageTheOpAndTheCause) {
  const std::vector<Filled> four{{tensor(Float32, {4}), Floats(4)}};
  const TensorDesc codes = tensor(Int8, {4}, {{1, 0}});
  EXPECT_CONTAINS(refusal(OpKind::Quantize, four, tensor(Int8, {4}, {{0, 0}})),
                  "stage 'test', quant");
  EXPECT_CONTAINS(refusal(OpKind::Quantize, four, tensor(Int8, {4}, {{NAN, 0}})), "scale nan");
  EXPECT_CONTAINS(refusal(OpKind::Quantize, four, tensor(Int8, {4}, {{}, {}})), "2 scales");
  EXPECT_CONTAINS(refusal(OpKind::Quantize, four, tensor(Int8, {4})), "no scale");
  EXPECT_CONTAINS(refusal(OpKind::Cast, four, tensor(BFloat16, {5})), "cannot turn float32[4]");
  EXPECT_CONTAINS(refusal(OpKind::Copy, four, tensor(UInt8, {15})), "copy 16 bytes");
  EXPECT_CONTAINS(refusal(OpKind::Slice, four, tensor(Float32, {2}), SliceParams{{3}}),
                  "not a dense box");
  EXPECT_CONTAINS(refusal(OpKind::Slice, four, tensor(Float32, {2})), "parameters are missing");

  const auto altered = [&](auto change) {
    JobProgram program = *one_op(OpKind::Quantize, four, codes);
    change(program.ops[0]);
    return thrown_message([&] { check_program(program); });
  };
  EXPECT_EQ(altered([](Op&) {}), "");
  EXPECT_CONTAINS(altered([](Op& op) { op.outputs[0].offset = 1; }), "does not fit");
  EXPECT_CONTAINS(altered([](Op& op) { op.inputs[0].offset = ~0ULL; }), "does not fit");
  EXPECT_CONTAINS(altered([](Op& op) { op.inputs[0].input = 1; }), "reads input 1");
  EXPECT_CONTAINS(altered([](Op& op) { op.inputs[0] = op.outputs[0]; }), "overlaps");
  EXPECT_CONTAINS(altered([](Op& op) { op.outputs[0] = op.inputs[0]; }), "writes to an input");
}

TEST(Execute, RefusesAFrameThatIsTooShort) {
  EXPECT_THROW(run_op(OpKind::Cast, {{tensor(Float32, {4}), Floats(3)}}, tensor(BFloat16, {4})),
               BadData);
}

} // namespace
} // namespace mlasim::testing
