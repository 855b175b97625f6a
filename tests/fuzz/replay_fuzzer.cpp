#include "sim/workloads/replay/replay.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"
#include "tests/fuzz/record_checksums.h"
#include "traces/trace.h"

/// Replays as recorded, and then with a change, for which the program's rules must be inferred.
void read_input(std::string_view bytes) {
  using namespace mlasim;
  const std::string& path = memory_file(with_record_checksums(bytes));
  if (const trace::Trace recording(path);
      recording.scenario && recording.scenario->duration > std::chrono::milliseconds(100)) {
    throw InputError("a scenario may rightly run for longer than a fuzzer waits");
  }
  report_summary(replay_trace(path, {.quiet = true}));
  report_summary(replay_trace(path, {.settings = {{"mla.clock_mhz", "600"}}, .quiet = true}));
}
