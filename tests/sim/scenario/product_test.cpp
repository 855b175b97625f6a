#include <algorithm>

#include "tests/sim/scenario/scenario_fixture.h"

namespace mlasim::testing {
namespace {

using Product = ScenarioFixture;

const RunFigures& run_named(const Report& report, const std::string& name) {
  return *std::ranges::find(report.runs, name, &RunFigures::name);
}

double load_of(const Report& report, const std::string& unit) {
  return std::ranges::find(report.units, unit, &UnitFigures::name)->load;
}

TEST_F(Product, ACompressedInputLoadsTheDecoderAndFillsItsPool) {
  const std::string camera = "  cam: {model: net, fps: 25, count: 4, input: 1280x720 h264";
  const Report usual = run(camera + "}");
  EXPECT_EQ(usual.frames, 100U);
  EXPECT_NEAR(load_of(usual, "decoder"), 100 * 1280 * 720 / 560e6, 0.005);
  const Report deep = run(camera + ", decoder: {num_buffers: 28}}");
  EXPECT_EQ(deep.peak_contiguous_bytes - usual.peak_contiguous_bytes,
            4U * (28 - 12) * 1280 * 768 * 3 / 2);
  EXPECT_CONTAINS(
      thrown_message([&] { run("  cam: {fps: 30, count: 20, input: 3840x2160 H265}"); }),
      "cannot admit");
}

TEST_F(Product, AFrameThatIsAlsoSentCountsOnceAtItsLastResult) {
  const std::string camera =
      "  cam: {model: net, fps: 25, count: 2, share: model, input: 1280x720 H264, send: ";
  const Report alone = run(camera + "nothing}");
  const Report passed = run(camera + "passthrough}");
  const Report encoded = run(camera + "h264}");
  EXPECT_EQ(passed.frames, alone.frames);
  EXPECT_EQ(encoded.frames, alone.frames);
  EXPECT_NEAR(passed.latency.mean_ms, alone.latency.mean_ms, 0.01);
  // The decoder, and then the encoder's cores and its wait.
  EXPECT_NEAR(encoded.latency.mean_ms, 0.9216 / 0.560 + 0.9216 / 0.498 + 3.11, 1.2);
  EXPECT_GT(encoded.latency.mean_ms, alone.latency.mean_ms + 1);
}

TEST_F(Product, LatencyRunsFromTheCameraToTheLastCrop) {
  const std::string camera = "  cam: {model: net, fps: 10, then: [{model: net, input: 64x64 RGB, "
                             "work: 2ms, per_frame: 3}]}";
  const Report none = run(camera, {"streams.cam.then.per_frame=0"});
  const Report three = run(camera);
  const RunFigures crops = run_named(three, "cam>net");
  EXPECT_EQ(run_named(three, "cam").frames, 10U);
  EXPECT_EQ(crops.frames, 30U);
  EXPECT_NEAR(three.latency.mean_ms, none.latency.mean_ms + 3 * 2 + crops.latency.mean_ms, 0.3);

  const std::uint64_t varied =
      run_named(run(camera, {"streams.cam.then.per_frame=0..6", "duration=30s"}), "cam>net").frames;
  EXPECT_NEAR(static_cast<double>(varied), 300 * 3, 120);
}

TEST_F(Product, EntriesOfDifferentRatesShareOneModel) {
  const std::string door =
      "  door: {model: net, fps: 30, count: 2, share: model, input: 1280x720 H264}\n";
  const std::string both = door + "  yard: {with: Door, fps: 5, count: 3}";
  const Report shared = run(both);
  ASSERT_EQ(shared.runs.size(), 1U);
  EXPECT_EQ(shared.frames, 2U * 30 + 3 * 5);
  EXPECT_EQ(std::ranges::find(shared.streams, "yard.2", &StreamFigures::name)->frames, 5U);
  EXPECT_EQ(shared.peak_contiguous_bytes,
            run(door, {"streams.door.count=5"}).peak_contiguous_bytes);
  EXPECT_EQ(run(both, {"streams.door.count=0"}).frames, 3U * 5);

  EXPECT_CONTAINS(thrown_message([&] { run(both, {"streams.door.share=nothing"}); }),
                  "must name an earlier entry that has 'share: model'");
  EXPECT_CONTAINS(thrown_message([&] { run(both, {"streams.yard.input=64x64 RGB"}); }),
                  "set it in 'door'");
}

TEST_F(Product, WhatCannotBeIsRefused) {
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, const char*>>{
           {"decoder: {num_buffers: 4}", "needs an 'input' in H264"},
           {"input: 64x64 RGB, send: h264", "NV12 or compressed"},
           {"input: 64x64 MJPEG, send: passthrough", "H264 or H265"},
           {"input: 9000x9000 H264", "4096"},
           {"then: [{model: net, per_frame: 5..2}]", "per_frame: '2' is not between 5"},
           {"then: [{model: net, per_frame: 1-3}]", "write a range with two dots"},
           {"then: [{model: net, per_frme: 5}]", "did you mean 'per_frame'"},
           {"then: {model: net, input: 64x64 H264}", "a crop is a raw picture"}}) {
    EXPECT_CONTAINS(
        thrown_message([&, text = keys] { run("  cam: {model: net, fps: 1, " + text + "}"); }),
        cause);
  }
}

} // namespace
} // namespace mlasim::testing
