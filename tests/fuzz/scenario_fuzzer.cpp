#include <algorithm>

#include "sim/simulation/simulation.h"
#include "sim/workloads/scenario/lowering.h"
#include "sim/workloads/scenario/run_scenario.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

/// Reads and plans a scenario, and runs its first moments if it is small.
void read_input(std::string_view bytes) {
  using namespace mlasim;
  Scenario scenario = read_scenario(memory_file(bytes), {.timing_only = true, .quiet = true});
  scenario.duration = std::min<Duration>(scenario.duration, std::chrono::milliseconds(20));
  if (const trace::ScenarioPlan plan = lower(scenario); plan.pipelines.size() <= 8) {
    Simulation simulation(scenario.options, Simulation::Workload::Timing, "fuzz");
    report_summary(run_plan(simulation, plan));
  }
}
