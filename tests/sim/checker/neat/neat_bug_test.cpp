#include "tests/sim/checker/checked_program.h"

namespace mlasim::testing {
namespace {

const std::string kModel = build_path("models/stripes.tar.gz");

Outcome run_case(const std::string& name, const std::string& argument, const std::string& options) {
  return run_command({build_path("tests/bin/neat_bug_programs"), kModel, name, argument},
                     {"MLASIM_OPTIONS=" + options});
}

struct Bug {
  const char* name;
  const char* kind;
  const char* detail;
  const char* options = "--timing-only";
  const char* faulty_output = "";
  const char* fixed_output = "";
};

void PrintTo(const Bug& bug, std::ostream* out) { *out << bug.name; }

class NeatBug : public ::testing::TestWithParam<Bug> {};

TEST_P(NeatBug, IsCaughtAtItsLineAndItsTwinIsClean) {
  const Bug& bug = GetParam();
  const Outcome faulty = run_case(bug.name, "", bug.options);
  expect_finding(faulty, bug.kind,
                 marked_line("tests/sim/checker/neat/neat_bug_programs.cpp", bug.name));
  EXPECT_CONTAINS(faulty.err, bug.detail);
  EXPECT_EQ(faulty.out, bug.faulty_output);
  const Outcome fixed = run_case(bug.name, "fixed", bug.options);
  expect_clean(fixed);
  EXPECT_EQ(fixed.out, bug.fixed_output);
}

INSTANTIATE_TEST_SUITE_P(
    , NeatBug,
    ::testing::Values(
        Bug{"bypass", "stale-read", "the MLA job", "", "zeros\n", "values\n"},
        Bug{"open_mapping", "missing-flush", "the CVU job", "", "class 0\n", "class 5\n"},
        Bug{"hoard", "pool-exhausted", "a pool of at least 5"},
        Bug{"loan_limit", "loan-limit", "holds 6", "--timing-only", "1 late\n", "0 late\n"},
        Bug{"one_buffer", "deadlock", "held by the program"},
        Bug{"unread_branch", "pool-exhausted", "4 of its buffers wait in the queue"},
        Bug{"many_streams", "out-of-memory", "like it",
            "--timing-only --set memory.contiguous_bytes=16MiB",
            "resource.device_memory_exhausted\n"},
        Bug{"leak", "leak", "64 B of device memory"}));

TEST(NeatBugs, TheAdvisedRingIsEnough) {
  const std::string slow_model = "--timing-only --mla-cycles 5000000";
  const Outcome faulty = run_case("ring", "1", slow_model);
  const std::string advice = "a ring of ";
  const std::size_t place = faulty.err.find(advice);
  ASSERT_NE(place, std::string::npos) << faulty.err;
  const int ring = std::stoi(faulty.err.substr(place + advice.size()));
  expect_clean(run_case("ring", std::to_string(ring), slow_model));
}

TEST(NeatBugs, ATimeOutSaysWhereTheFrameIsAndWhetherItMoves) {
  const std::string slow_model = "--timing-only --mla-cycles 20000000";
  const Outcome hasty = run_case("short_timeout", "", slow_model);
  expect_clean(hasty); // The buffers of the unfinished job are no leak.
  EXPECT_CONTAINS(hasty.out, "slow, not stuck");
  EXPECT_CONTAINS(hasty.out, "mla_0");
  EXPECT_EQ(run_case("short_timeout", "fixed", slow_model).out, "ok\n");
}

TEST(NeatBugs, TheRuntimeMaintainsTheCacheAtEveryHandOver) {
  const Outcome outcome = run_case("every_hand_over", "", "");
  expect_clean(outcome);
  EXPECT_EQ(outcome.out, "012345012345012345012345012345012345");
}

TEST(Examples, EachBugIsCaughtAtItsLineAndEachCureIsClean) {
  for (const std::string source :
       {"stale_read.c", "write_in_flight.cpp", "use_after_recycle.cpp"}) {
    std::string name = source.substr(0, source.find('.'));
    const std::string program = build_path("bin/" + name);
    std::ranges::replace(name, '_', '-');
    expect_finding(run_command({program, kModel}), name,
                   marked_line("examples/bugs/" + source, name));
    expect_clean(run_command({program + "_fixed", kModel}));
  }
}

} // namespace
} // namespace mlasim::testing
