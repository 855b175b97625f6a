#include <fmt/core.h>
#include <fstream>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/test_support.h"

namespace mlasim::testing {
namespace {

using Words = std::vector<std::string>;

const std::string kCases = build_path("tests/bin/thread_cases");
const std::string kMlasim = build_path("bin/mlasim");

Outcome run_case(const std::string& name, Words options = {}, const std::string& command = "run") {
  options.insert(options.begin(), command);
  options.insert(options.end(), {"--", kCases, name});
  return run_mlasim(options);
}

/// "ending_cases.cpp:N", for the line that carries `comment`.
std::string line_marked(const std::string& comment) {
  std::ifstream source(source_path("tests/sim/guest/ending_cases.cpp"));
  int number = 1;
  for (std::string line; std::getline(source, line) && !contains(line, comment);) {
    ++number;
  }
  return "ending_cases.cpp:" + std::to_string(number);
}

class Reported : public ::testing::Test {
protected:
  Outcome run(const std::string& name, Words options = {}) {
    options.insert(options.end(), {"--report", path_});
    return run_case(name, options);
  }
  [[nodiscard]] Json report() const { return read_json(path_); }
  [[nodiscard]] double seconds() const { return report().at("simulated_seconds"); }
  [[nodiscard]] std::string first_finding(const char* key) const {
    return report().at("findings").at(0).at(key);
  }

  TempDir folder_;
  std::string path_ = folder_.file("it's a \"report\".json");
};

TEST(Waits, EveryKindEndsOnTimeUnderManySeeds) {
  for (const char* name :
       {"futures_and_atomics", "semaphores", "conditions", "locks", "first_uses", "thread_ends",
        "c11_threads", "sleeps", "polling_loops", "real_io", "signal_thread"}) {
    const Outcome outcome = run_case(name, {"--schedules", "6", "--max-stall", "5ms"}, "explore");
    EXPECT_EQ(outcome.status, 0) << name << '\n' << outcome.err;
  }
}

TEST(Waits, SpinsAreProvenAndNeverPresumed) {
  const Outcome outcome = run_case("spins", {"--patience", "1h", "--max-host-time", "2min"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.err, "counts the laps");
}

TEST(Waits, LongComputingKeepsTheTurn) {
  EXPECT_EQ(run_case("nominal_computing_is_not_a_spin", {"--patience", "1h"}).status, 0);
}

TEST(Waits, TimeStandsStillForAChildProcess) {
  EXPECT_EQ(run_case("nominal_child_process_takes_no_time", {"--patience", "1h"}).status, 0);
}

TEST(Waits, AnUnprovableSpinEndsWithAWarning) {
  const Outcome outcome = run_case("unprovable_spin", {"--patience", "20ms"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_CONTAINS(outcome.err, "warning: busy-thread");
}

TEST(Surroundings, ClocksAndCoresAreTheChips) {
  EXPECT_EQ(run_case("nominal_surroundings", {"--set", "a65.cores=5"}).out,
            "1735689600 1735689600 1000 5\n");
}

TEST(Computing, DeclaredWorkSharesTheCores) {
  EXPECT_EQ(run_case("declared_computing").out, "10 ms, 40 ms of CPU\n");
  const Outcome two_cores = run_case("declared_computing", {"--set", "a65.cores=2"});
  EXPECT_EQ(two_cores.out, "20 ms, 40 ms of CPU\n");
  EXPECT_CONTAINS(two_cores.err, "declared");
}

TEST(Computing, IsFreeUnlessChargedFromTheHost) {
  EXPECT_EQ(run_case("host_computing").out, "free\n");
  const Outcome charged = run_case("host_computing", {"--cpu-scale", "3"});
  EXPECT_EQ(charged.out, "charged\n");
  EXPECT_CONTAINS(charged.err, "host CPU time x 3");
}

TEST_F(Reported, ASeedRepeatsHoweverItIsStarted) {
  std::set<std::string> orders;
  for (const std::string seed : {"0", "1", "2", "3"}) {
    const Outcome first = run("interleaving", {"--seed", seed});
    const std::string first_report = read_whole(path_);
    const std::string direct_path = folder_.file("direct.json");
    const Outcome direct =
        run_command({kCases, "interleaving"},
                    {fmt::format("MLASIM_OPTIONS=--seed {} --report '{}'", seed, direct_path)});
    EXPECT_EQ(direct.out, first.out);
    EXPECT_EQ(direct.err, first.err);
    EXPECT_EQ(read_whole(direct_path), first_report);
    orders.insert(first.out);
  }
  EXPECT_EQ(orders.size(), 4);
}

TEST_F(Reported, ADeadlockNamesWhoWaitsForWhom) {
  const Outcome outcome = run("lock_cycle");
  EXPECT_EQ(outcome.status, 66);
  EXPECT_EQ(outcome.out, "before");
  EXPECT_EQ(first_finding("kind"), "deadlock");
  EXPECT_CONTAINS(first_finding("message"),
                  "thread 0 waits for a lock that thread 1 (capture) holds");
  EXPECT_CONTAINS(outcome.err, line_marked("main waits here"));
  EXPECT_CONTAINS(outcome.err, line_marked("other waits here"));

  EXPECT_CONTAINS(run("abandoned_lock").err, "thread 1 held when it ended");
  EXPECT_CONTAINS(run("endless_spin").err, line_marked("spins here"));
  EXPECT_CONTAINS(first_finding("message"), "thread 1 spins");
}

TEST_F(Reported, LimitsSaySlowOrStuck) {
  const auto verdict = [&](const char* name, const char* option, const char* limit) {
    EXPECT_EQ(run(name, {option, limit}).status, 66) << name;
    EXPECT_EQ(first_finding("kind"), "time-limit");
    return first_finding("message").substr(0, 5);
  };
  EXPECT_EQ(verdict("endless_work", "--max-sim-time", "1s"), "slow:");
  EXPECT_EQ(verdict("endless_polling", "--max-sim-time", "1s"), "stuck");
  EXPECT_EQ(seconds(), 1);
  EXPECT_EQ(verdict("endless_polling", "--max-host-time", "50ms"), "stuck");
  EXPECT_EQ(verdict("endless_computing", "--max-host-time", "50ms"), "stuck");
  EXPECT_EQ(run("exits", {"--max-sim-time", "2s"}).status, 3);
}

TEST_F(Reported, EveryEndingLeavesAReport) {
  const std::pair<const char*, int> endings[] = {{"null_pointer", 139},
                                                 {"stack_overflow", 139},
                                                 {"aborts", 134},
                                                 {"exits", 3},
                                                 {"exits_at_once", 3},
                                                 {"exits_quickly", 3},
                                                 {"exits_from_thread", 3},
                                                 {"main_thread_leaves", 0},
                                                 {"static_destructor_joins", 0},
                                                 {"starts_children", 0},
                                                 {"frees_twice", 134}};
  for (const auto& [name, status] : endings) {
    std::filesystem::remove(path_);
    const Outcome outcome = run(name);
    EXPECT_EQ(outcome.status, status) << name << '\n' << outcome.err;
    EXPECT_DOUBLE_EQ(seconds(), 2) << name;
    EXPECT_EQ(report().at("findings").size(), status > 128 ? 1 : 0) << name;
    EXPECT_EQ(outcome.err.find(" simulated\n"), outcome.err.rfind(" simulated\n")) << outcome.err;
  }
  EXPECT_CONTAINS(run("null_pointer").err, line_marked("crashes here"));
  EXPECT_EQ(run("is_killed").status, 137);
  EXPECT_EQ(first_finding("kind"), "crash");
}

TEST(ExitStatus, AnErrorFindingReplacesTheProgramsOwn) {
  for (const char* name : {"exits", "exits_at_once", "static_destructor_joins"}) {
    EXPECT_EQ(run_command({kCases, name}, {"MLASIM_OPTIONS=--min-fps 1"}).status, 66) << name;
  }
}

TEST(Wrappers, AreNotSimulatedAndHideNoFinding) {
  const TempDir folder;
  const Outcome outcome = run_command(
      {"env", "-C", folder.path(), kMlasim, "run", "--report", "run.json", "--", "sh", "-c",
       "cd / && \"$0\" changes_folder; \"$0\" lock_cycle | cat; date +%Y; true", kCases});
  EXPECT_EQ(outcome.status, 66);
  EXPECT_EQ(outcome.out, "before" + run_command({"date", "+%Y"}).out);
  EXPECT_TRUE(read_json(folder.file("run.json")).at("findings").empty());
  EXPECT_EQ(read_json(folder.file("run.2.json")).at("findings").size(), 1);
}

TEST(Wrappers, OneThatRunsNothingSimulatedIsPointedOut) {
  const Outcome outcome = run_mlasim({"run", "--", "sh", "-c", "exit 4"});
  EXPECT_EQ(outcome.status, 4);
  EXPECT_CONTAINS(outcome.err, "no simulated program");
}

TEST(Run, SimulatesAProgramThatIsNotLinked) {
  const Outcome outcome =
      run_mlasim({"run", "--patience", "1h", "--", build_path("tests/bin/unlinked_program")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "2 hours\n");
}

TEST(Run, RefusesBadInputBeforeTheProgramStarts) {
  const auto refusal = [](const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_CONTAINS(refusal(run_mlasim({"run", "--", "/no/such/program"})), "/no/such/program");
  EXPECT_CONTAINS(refusal(run_mlasim({"run"})), "name a program");
  EXPECT_CONTAINS(refusal(run_case("interleaving", {"--set", "mla.clock=1"})), "mla.clock");
  EXPECT_CONTAINS(refusal(run_case("interleaving", {"--max-sim-time", "0"})), "--max-sim-time");
  EXPECT_CONTAINS(refusal(run_case("interleaving", {"--report", "/no/such/r.json"})), "/no/such");
  EXPECT_CONTAINS(refusal(run_command({kCases, "interleaving"}, {"MLASIM_OPTIONS=--sed 1"})),
                  "MLASIM_OPTIONS");
}

} // namespace
} // namespace mlasim::testing
