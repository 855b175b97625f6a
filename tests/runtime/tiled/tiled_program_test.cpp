#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "tests/support/test_support.h"

namespace mlasim::testing {
namespace {

TEST(TiledNode, ChainsKernelsInAGraph) {
  const Outcome outcome = run_mlasim({"run", "--", PROGRAMS});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "built\n1209 12090\n");
}

TEST(TiledNode, RefusesOtherTensorsAndOversizeTilesAtBuild) {
  EXPECT_CONTAINS(run_mlasim({"run", "--", PROGRAMS, "transposed"}).out,
                  "takes float32[3,2], float32[2,2], and is given float32[2,3]");
  EXPECT_CONTAINS(run_mlasim({"run", "--", PROGRAMS, "mismatched"}).out,
                  "'row_reduction' takes float32[4,2]");
  const Outcome small = run_mlasim({"run", "--set", "cvu.scratchpad_bytes=8KiB", "--", PROGRAMS});
  EXPECT_FALSE(contains(small.out, "built"));
  EXPECT_CONTAINS(small.out, "needs 16384 bytes of local memory");
  EXPECT_CONTAINS(small.out, "8192 are available");
}

TEST(TiledNode, IsCheckedLikeAnyOtherJob) {
  const Outcome outcome = run_mlasim({"run", "--", PROGRAMS, "refill"});
  EXPECT_EQ(outcome.status, 66);
  EXPECT_CONTAINS(outcome.err, "write-in-flight");
}

TEST(TiledExample, BlursAndShowsTheRaceWithoutItsBarrier) {
  const Outcome good = run_mlasim({"run", "--", BLUR});
  EXPECT_EQ(good.status, 0) << good.err;
  EXPECT_CONTAINS(good.out, "75684 of 75684 pixels are right");
  for (const char* mode : {"--quiet", "--timing-only"}) {
    const Outcome racy = run_mlasim({"run", mode, "--", BLUR, "--forget-barrier"});
    EXPECT_EQ(racy.status, 66);
    EXPECT_FALSE(contains(racy.out, "75684 of"));
    EXPECT_CONTAINS(racy.err, "tile-race");
    EXPECT_CONTAINS(racy.err, "tiled_blur.cpp:");
  }
}

TEST(KernelStream, MovesTheKernelsBytesThroughTheSharedDram) {
  const TempDir folder;
  const std::string scenario =
      folder.write("k.yaml", "duration: 100ms\nstreams:\n  product:\n    fps: max\n    kernel: "
                             "{kind: contraction, m: 256, n: 256, k: 256, memory: local}\n");
  const auto report_with = [&](const std::string& setting) {
    const Outcome outcome =
        run_mlasim({"sim", scenario, "--set", setting, "--report", folder.file("r.json")});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return read_json(folder.file("r.json"));
  };
  const Json alone = report_with("dram.background_gbps=0");
  constexpr double kBytesPerFrame = 9 * 256 * 256 * 4;
  const double undelivered =
      alone["dram_bytes"].get<double>() / kBytesPerFrame - alone["frames"].get<double>();
  EXPECT_TRUE(undelivered >= 0 && undelivered <= 4) << undelivered; // At most the pool's buffers.
  const auto rate = alone["throughput_fps"].get<double>();
  EXPECT_LT(report_with("dram.background_gbps=70")["throughput_fps"].get<double>(), 0.7 * rate);
  EXPECT_GT(
      report_with("streams.product.kernel.double_buffer=true")["throughput_fps"].get<double>(),
      1.1 * rate);
}

} // namespace
} // namespace mlasim::testing
