#include <algorithm>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "runtime/base/text.h"
#include "sim/reports/figures/offer_rate.h"
#include "tests/sim/scenario/scenario_fixture.h"

namespace mlasim::testing {
namespace {

using namespace std::chrono_literals;

class ScenarioFigures : public ScenarioFixture {
protected:
  Outcome command(std::vector<std::string> words, const std::string& streams) {
    words.push_back(folder_.write("s.yaml", scenario_head() + streams));
    return run_mlasim(words);
  }

  /// One entry on a measured route, for three seconds.
  Report run_route(const char* route, int cycles, const char* set, const char* stream) {
    return run_text(
        fmt::format("duration: 3s\nset: {{{}}}\nmodels: {{m: {{archive: '{}/{}_mpk.json', "
                    "mla_cycles: {}}}}}\nstreams: {{s: {{model: m, {}}}}}",
                    set, source_path("traces/silicon/routes").string(), route, cycles, stream));
  }
};

std::string settings_of(const Report& report) {
  std::string settings;
  for (const Limit& limit : report.limits) {
    settings += (settings.empty() ? "" : " ") + limit.setting;
  }
  return settings;
}

TEST(OfferRate, CountsBurstsByTheirPeriodButNotAStall) {
  const auto rate_of = [](std::initializer_list<int> milliseconds) {
    OfferRate rate;
    for (const int time : milliseconds) {
      rate.add(time * 1ms);
    }
    return rate.per_second();
  };
  EXPECT_DOUBLE_EQ(rate_of({0, 100, 200}), 10);
  EXPECT_DOUBLE_EQ(rate_of({0, 1, 2, 100, 101, 102}), 30);
  EXPECT_DOUBLE_EQ(rate_of({0, 700, 800, 900, 1000}), 4);
  EXPECT_DOUBLE_EQ(rate_of({0, 100, 200, 300, 400, 650, 750, 850, 1000}), 8);
}

TEST_F(ScenarioFigures, CamerasInStepGiveWhatTheyOffer) {
  for (const std::string share : {"nothing", "consumer", "model"}) {
    for (const std::string phase : {"0", "spread", "random"}) {
      const Report report =
          run("  cam: {model: net, count: 12, fps: 1}",
              {"duration=2s", "streams.cam.share=" + share, "streams.cam.phase=" + phase});
      EXPECT_LE(report.throughput_fps, 12.0) << share << phase;
      EXPECT_GT(report.throughput_fps, phase == "random" ? 11 : 11.99) << share << phase;
    }
  }
}

TEST_F(ScenarioFigures, UnlikePipelinesStandApart) {
  const std::string streams = "  a: {model: net, count: 2, fps: 100}\n"
                              "  b: {model: net, fps: 10, input: 1920x1080 BGR}\n";
  const Report report = run(streams);
  ASSERT_EQ(report.groups.size(), 2U);
  EXPECT_EQ(report.groups[0].name, "a");
  EXPECT_NEAR(report.groups[0].throughput_fps, 200, 1);
  EXPECT_EQ(report.throughput_fps, report.groups[1].throughput_fps);
  EXPECT_EQ(report.latency.mean_ms, report.groups[1].latency.mean_ms);
  EXPECT_CONTAINS(report_summary(report), "a (2 Runs): 200 delivered, 0 dropped");

  EXPECT_EQ(command({"sim", "--min-fps", "a=199", "--min-fps", "a.*=99"}, streams).status, 0);
  EXPECT_CONTAINS(command({"sim", "--min-fps", "*=99"}, streams).err, "in 'b', throughput is 10.0");
  const Outcome unknown = command({"sim", "--max-drops", "c=0"}, streams);
  EXPECT_EQ(unknown.status, 66);
  EXPECT_CONTAINS(unknown.err, "--max-drops c=0: no Run or stream is called 'c'");
  EXPECT_CONTAINS(unknown.err, "The names are a.0, a.1, b.");
  EXPECT_EQ(command({"sim", "--min-fps", "=1"}, streams).status, 2);
}

TEST_F(ScenarioFigures, ALateSourceLosesFrames) {
  const std::string streams = "  a: {model: net, fps: 100, consumer: {hold: 20ms}}\n";
  const Report late = run(streams, {"duration=3s"});
  EXPECT_EQ(late.dropped, 0);
  EXPECT_NEAR(late.behind, 300.0 - late.offered, 2);
  EXPECT_NEAR(late.lag_ms, 10.0 * late.behind, 10);
  // Also one that has sent its last frame by the end.
  EXPECT_GT(run(streams, {"duration=3s", "streams.a.frames=100"}).behind, 40);
  EXPECT_EQ(run("  a: {model: net, fps: 100, jitter: 35ms, work: 2ms}").behind, 0);

  const std::string trace = folder_.file("s.trace");
  EXPECT_EQ(command({"sim", "--trace", trace}, streams).status, 0);
  EXPECT_EQ(command({"sim", "--max-drops", "0"}, streams).status, 66);
  EXPECT_EQ(run_mlasim({"replay", trace, "--max-drops", "a=0"}).status, 66);
  EXPECT_EQ(run_mlasim({"replay", trace, "--fail-on", "source-behind"}).status, 66);
  EXPECT_CONTAINS(command({"sim", "--fail-on", "Source-Behind"}, streams).err,
                  "error: source-behind");
  EXPECT_CONTAINS(command({"sim", "--fail-on", "source-behin"}, streams).err,
                  "--fail-on: 'source-behin' is not a kind of finding");
  EXPECT_CONTAINS(command({"sim", "--fail-on", "warning"}, streams).err,
                  "'*' stands for every kind");
}

TEST_F(ScenarioFigures, AScenarioCarriesItsBudgets) {
  const std::string streams = "  a: {model: net, fps: 30}\n";
  const std::string budgets = streams + "budgets: {min_fps: [10, a=31], max_p99: 5ms}\n";
  EXPECT_CONTAINS(command({"sim"}, budgets).err, "under --min-fps a=31");
  EXPECT_EQ(command({"sim", "--min-fps", "a=30"}, budgets).status, 0);
  EXPECT_CONTAINS(command({"sim"}, streams + "budgets: {min_fsp: 1}").err,
                  "s.yaml:6: budgets.min_fsp: unknown key; did you mean 'min_fps'?");
  EXPECT_EQ(
      command({"sim", "--fault", "mla-fail@99"}, streams + "budgets: {fail_on: unused-option}")
          .status,
      66);
  const Outcome sweep = command({"sweep", "--vary", "streams.a.fps=20,40"}, budgets);
  EXPECT_CONTAINS(sweep.out, "1 of 2 points meet throughput_fps>=10 and a.throughput_fps>=31");
}

TEST_F(ScenarioFigures, ASweepCountsEveryLoss) {
  const std::string streams = "  a: {model: net, fps: 30, consumer: {hold: 10ms}}\n";
  const auto sweep = [&](const char* option, const char* value) {
    return command({"sweep", "--vary", "streams.a.fps=50,500", option, value}, streams);
  };
  EXPECT_CONTAINS(sweep("--max-drops", "0").out, "1 of 2 points meet lost<=0");
  EXPECT_CONTAINS(sweep("--min-frames", "a=60").out, "1 of 2 points meet a.frames>=60");
  EXPECT_CONTAINS(sweep("--fail-on", "source-behind").err, "streams.a.fps=500 failed");
  const Outcome unknown = sweep("--min-fps", "b=1");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_CONTAINS(unknown.err, "'b.throughput_fps' is neither a figure nor");
}

TEST_F(ScenarioFigures, AnOptionWithNoEffectIsAFinding) {
  const std::string streams = "  a: {model: net, fps: 30}\n  off: {model: net, fps: 1, count: 0}\n";
  for (const auto& [option, value] : {std::pair{"--fault", "mla-fail@9999"},
                                      {"--fault", "alloc@9999"},
                                      {"--set", "stage.typo.time=1ms"},
                                      {"--set", "dma.channels=2"},
                                      {"--set", "streams.off.fps=2"}}) {
    const Outcome outcome = command({"sim", option, value}, streams);
    EXPECT_EQ(outcome.status, 0) << value;
    EXPECT_CONTAINS(outcome.err, "warning: unused-option");
    EXPECT_CONTAINS(outcome.err, split(value, '=').front());
  }
  EXPECT_EQ(command({"sim", "--fault", "mla-late@3", "--set", "cvu.jobs=2"}, streams).err, "");
}

TEST_F(ScenarioFigures, TheBottleneckIsTheCauseAndNotASymptom) {
  // Eight consumers are always busy, but only because they queue for the cores.
  EXPECT_EQ(
      settings_of(run_route("efficientnet_b0", 385000, "a65.cores: 4",
                            "fps: max, input_memory: device, consumer: {work: 3ms, threads: 8}")),
      "a65.cores");
  // The CVU is always busy, but only because it waits for memory.
  EXPECT_EQ(settings_of(run_route("yolo_11s", 1305000, "dram.background_gbps: 68",
                                  "count: 4, fps: max, input_memory: device")),
            "dram.bandwidth_gbps");
  // The MLA is always busy, but with frames that the output drops.
  EXPECT_EQ(settings_of(
                run_route("resnet_50", 645000, "",
                          "fps: max, output: {drop: true, max_buffers: 1}, consumer: {hold: 5ms}")),
            "consumer.threads");
  // Two stages of nearly equal length.
  const Report both = run_route("resnet_50", 5000000, "", "fps: max, consumer: {hold: 4.8ms}");
  EXPECT_EQ(settings_of(both), "consumer.threads mla.clock_mhz");
  EXPECT_CONTAINS(both.bottleneck, "The consumer of 's' and the MLA are the bottlenecks");
  EXPECT_EQ(report_json(both)["limits"][1]["change"], "raise");
  // A unit that is nearly full, but takes all that it is offered.
  const Report paced = run_route("resnet_50", 5000000, "", "fps: 195");
  EXPECT_TRUE(paced.limits.empty());
  EXPECT_CONTAINS(paced.bottleneck, "The busiest unit is the MLA, at 98%");
}

TEST_F(ScenarioFigures, CompareOpensAReportWithoutTheNewerFigures) {
  Json report = report_json(run("  a: {model: net, fps: 30}\n"));
  const std::string now = folder_.write("now.json", json_text(report));
  for (const char* key : {"offered", "refused", "behind", "lag_ms", "limits", "runs", "groups"}) {
    report.erase(key);
  }
  const std::string before = folder_.write("before.json", json_text(report));
  EXPECT_EQ(run_mlasim({"compare", before, now}).status, 0);
  EXPECT_EQ(run_mlasim({"compare", now, before}).status, 0);
}

} // namespace
} // namespace mlasim::testing
