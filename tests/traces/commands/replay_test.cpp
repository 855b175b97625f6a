#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "tests/support/test_support.h"

namespace mlasim::testing {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Replay : public ::testing::Test {
protected:
  Json report_of(const Words& command, const Words& tail = {}) {
    std::filesystem::remove(dir.file("report.json"));
    last = run_mlasim(command + Words{"--report", dir.file("report.json")} + tail);
    return std::filesystem::exists(dir.file("report.json")) ? read_json(dir.file("report.json"))
                                                            : Json{};
  }

  Json run(const std::string& shape, const Words& options = {}, const std::string& change = "") {
    return report_of(Words{"run", "--timing-only", "--mla-cycles", "1000000"} + options,
                     {"--", build_path("tests/bin/recorded_program"), shape,
                      build_path("models/stripes.tar.gz"), "300", change});
  }

  Json record(const std::string& shape, const Words& options = {}) {
    return run(shape, options + Words{"--trace", trace});
  }

  Json replay(const Words& options = {}) { return report_of(Words{"replay", trace} + options); }

  /// Without what only a program has.
  static Json figures(Json report) {
    for (const char* key : {"program_time", "program_status", "timing_only"}) {
      report.erase(key);
    }
    return report;
  }

  static void expect_close(const Json& replayed, const Json& real, double share) {
    for (const char* pointer : {"/throughput_fps", "/latency_ms/mean", "/frames"}) {
      const double expected = real.at(Json::json_pointer(pointer));
      EXPECT_NEAR(replayed.at(Json::json_pointer(pointer)), expected, expected * share) << pointer;
    }
  }

  TempDir dir;
  std::string trace = dir.file("run.trace");
  Outcome last;
};

class ReplayOfShape : public Replay, public ::testing::WithParamInterface<const char*> {};

TEST_P(ReplayOfShape, UnchangedIsExact) {
  for (const char* seed : {"0", "5"}) {
    const Json recorded = figures(record(GetParam(), {"--seed", seed}));
    ASSERT_GT(recorded.at("frames"), 200) << last.err;
    EXPECT_EQ(Json::diff(recorded, figures(replay())), Json::array()) << "seed " << seed;
  }
}

TEST_P(ReplayOfShape, ChangedIsWithinOnePercentOfRunningAgain) {
  record(GetParam());
  for (const char* clock : {"mla.clock_mhz=600", "mla.clock_mhz=1500"}) {
    SCOPED_TRACE(clock);
    expect_close(replay({"--set", clock}), run(GetParam(), {"--set", clock}), 0.01);
  }
  expect_close(replay({"--set", "processmla.async=false"}), run(GetParam(), {}, "sync"), 0.01);
  expect_close(replay({"--set", "processmla.output_pool_buffers=1"}), run(GetParam(), {}, "pool=1"),
               0.01);
}

INSTANTIATE_TEST_SUITE_P(Programs, ReplayOfShape,
                         ::testing::Values("one_at_a_time", "camera", "dropping_camera",
                                           "saturated", "window", "polling"),
                         [](const auto& shape) { return shape.param; });

TEST_F(Replay, GivesTheSameFindings) {
  for (const char* shape : {"stale", "hoarding"}) {
    const Json recorded = record(shape);
    ASSERT_EQ(last.status, 66) << last.err;
    EXPECT_EQ(Json::diff(figures(recorded), figures(replay())), Json::array()) << shape;
    EXPECT_EQ(last.status, 66);
    EXPECT_CONTAINS(last.err, "recorded_program.cpp:");
  }
  replay({"--set", "processcvu.output_pool_buffers=5"});
  EXPECT_EQ(last.status, 0) << last.err;
}

TEST_F(Replay, AKilledOrCrashedRunIsReplayedAsFarAsItWasWritten) {
  for (const char* shape : {"killed", "crashed"}) {
    record(shape);
    EXPECT_GT(replay().at("frames"), 280) << shape;
    EXPECT_CONTAINS(last.out, "truncated");
  }
}

TEST_F(Replay, AFullDiskIsAnError) {
  run("one_at_a_time", {"--trace", "/dev/full"});
  EXPECT_EQ(last.status, 2);
  EXPECT_CONTAINS(last.err, "No space left");

  // Here the header fits, and the limit is met during the run.
  const Outcome limited = run_command(
      {"bash", "-c", R"(trap '' XFSZ; ulimit -f 16; exec "$@")", "-", build_path("bin/mlasim"),
       "sim", source_path("traces/scenarios/cameras.yaml"), "--trace", trace});
  EXPECT_EQ(limited.status, 2);
  EXPECT_CONTAINS(limited.err, "run.trace: File too large");
}

TEST_F(Replay, OfAScenarioIsExactAndCanBeSwept) {
  const std::string scenario = source_path("traces/scenarios/48_cameras.yaml");
  const Json recorded = report_of({"sim", scenario, "--set", "duration=1s", "--trace", trace});
  EXPECT_EQ(Json::diff(recorded, replay()), Json::array());
  const Outcome sweep =
      run_mlasim({"sweep", trace, "--vary", "mla.clock_mhz=600,1000", "--csv", dir.file("t.csv")});
  EXPECT_EQ(sweep.status, 0) << sweep.err;
  EXPECT_CONTAINS(read_whole(dir.file("t.csv")), "\n600,");
}

TEST_F(Replay, AMisspeltKeyNamesTheNearest) {
  record("one_at_a_time");
  replay({"--set", "processmla.asinc=false"});
  EXPECT_EQ(last.status, 2);
  EXPECT_CONTAINS(last.err, "'processmla.async'");
}

// Every later release must pass this with the file unchanged.
TEST_F(Replay, TheVersion1SampleStillOpens) {
  trace = source_path("traces/samples/simulated_v1.trace");
  const Json report = replay();
  EXPECT_EQ(last.status, 0) << last.err;
  EXPECT_EQ(report.at("frames"), 50);
  EXPECT_EQ(report.at("cache").at("invalidates"), 50);
  EXPECT_EQ(report.at("stages").size(), 3U);
  EXPECT_NEAR(report.at("throughput_fps"), 400, 1);
  EXPECT_GT(replay({"--set", "mla.clock_mhz=600"}).at("latency_ms").at("mean"),
            report.at("latency_ms").at("mean").get<double>() + 0.6);
}

TEST_F(Replay, NeatsJsonImportsToItsOwnLatencyAndRate) {
  for (const char* shape : {"camera", "saturated"}) {
    const Json real = run(shape, {}, "export=" + dir.path().string());
    for (const char* name : {"measure.json", "run.json"}) {
      SCOPED_TRACE(std::string(shape) + " " + name);
      ASSERT_EQ(run_mlasim({"import", dir.file(name), "-o", trace}).status, 0);
      const Json own = read_json(dir.file("measure.json")).at("measurement");
      const Json replayed = replay();
      const double fps = own.at("throughput_batches_per_s");
      const double latency = own.at("end_to_end").at("avg_ms");
      EXPECT_NEAR(replayed.at("throughput_fps"), fps, fps * 0.03);
      EXPECT_NEAR(replayed.at("latency_ms").at("mean"), latency, latency * 0.03);
      EXPECT_NEAR(fps, real.at("throughput_fps"), fps * 0.03);
    }
  }
}

TEST_F(Replay, CompareFailsOnlyOnARegressionBeyondTheTolerance) {
  record("saturated");
  const std::string slower =
      dir.write("slower.json", run("saturated", {"--set", "mla.clock_mhz=900"}).dump());
  const Outcome regressed = run_mlasim({"compare", trace, slower});
  EXPECT_EQ(regressed.status, 66);
  EXPECT_CONTAINS(regressed.out, "mla_0 run (ms)");
  EXPECT_CONTAINS(regressed.out, "REGRESSED");
  EXPECT_EQ(run_mlasim({"compare", trace, slower, "--tolerance", "15%"}).status, 0);
  EXPECT_EQ(run_mlasim({"compare", slower, trace}).status, 0);
  EXPECT_EQ(run_mlasim({"compare", slower, dir.write("other.json", "{}")}).status, 2);
}

} // namespace
} // namespace mlasim::testing
