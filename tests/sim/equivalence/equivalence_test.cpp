#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/sim/scenario/scenario_fixture.h"

namespace mlasim::testing {
namespace {

struct Workload {
  const char* name;
  int count;
  int fps;
  int hold_us;
  int pool;
  bool async;
  bool images;
};

class Equivalence : public ScenarioFixture, public ::testing::WithParamInterface<Workload> {};

TEST_P(Equivalence, AScenarioAgreesWithItsProgram) {
  const Workload& load = GetParam();
  const std::string archive = folder_.file("net.tar.gz");
  ASSERT_EQ(run_mlasim({"pack", source_path("traces/silicon/routes/resnet_50_mpk.json"),
                        "--mla-cycles", "645000", "-o", archive})
                .status,
            0);
  const Outcome outcome =
      run_mlasim({"run", "--timing-only", "--report", folder_.file("program.json"), "--",
                  build_path("tests/bin/stream_program"), archive, std::to_string(load.count),
                  std::to_string(load.fps), std::to_string(load.hold_us), std::to_string(load.pool),
                  load.async ? "true" : "false", load.images ? "image" : "tensor"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json program = read_json(folder_.file("program.json"));

  const Json scenario = report_json(run_text(fmt::format(
      "duration: 1s\nmodels: {{net: {{archive: net.tar.gz}}}}\nstreams:\n  cam: {{model: net, "
      "count: {}, fps: {}, consumer: {{hold: {}us}}, run: {{overflow_policy: keep_latest}}, "
      "processmla: {{output_pool_buffers: {}, async: {}}}{}}}",
      load.count, load.fps == 0 ? "max" : std::to_string(load.fps), load.hold_us, load.pool,
      load.async, load.images ? ", input: 640x480 BGR" : "")));

  for (const char* figure :
       {"/frames", "/dropped", "/throughput_fps", "/latency_ms/mean", "/latency_ms/p99",
        "/dram_bytes", "/cache/flushes", "/cache/invalidates"}) {
    const Json::json_pointer pointer(figure);
    const double expected = program.at(pointer);
    EXPECT_NEAR(scenario.at(pointer).get<double>(), expected, 0.01 * expected) << figure;
  }
}

INSTANTIATE_TEST_SUITE_P(Workloads, Equivalence,
                         ::testing::Values(Workload{"Saturated", 1, 0, 0, 4, true, false},
                                           Workload{"Synchronous", 1, 0, 0, 4, false, false},
                                           Workload{"SlowConsumer", 1, 0, 2000, 1, true, false},
                                           Workload{"Cameras", 12, 30, 5000, 4, true, true},
                                           Workload{"Overload", 8, 300, 1000, 2, true, true}),
                         [](const auto& test) { return test.param.name; });

} // namespace
} // namespace mlasim::testing
