#pragma once

#include <string>
#include <vector>

#include "runtime/engine/stage.h"

// Works out, from where a pipeline's frames and buffers are, why a wait does not end.
namespace mlasim {

class OutputStage;

enum class WaitEnd : std::uint8_t { TimeOut, Deadlock };

/// Reports `pool-exhausted` for each empty pool that only the program can refill, and that keeps
/// the wait at `waiter` from ending.
void report_exhausted_pools(const Pipeline::Core& core, const Stage& waiter, Site site,
                            WaitEnd end);

/// The error of a pull that has timed out. Reports the findings that it shows.
RunFault explain_pull_timeout(const Pipeline::Core& core, const OutputStage& output,
                              const PullRequest& request);

/// The chain from a wait that can never end to its cause. Reports the findings that it shows.
std::vector<Finding::Note> explain_endless_wait(const Pipeline::Core& core, const Stage& waiter);

/// Which stage holds the oldest frame that `waiter` depends on, and whether it is slow or stuck.
std::string describe_progress(const Pipeline::Core& core, const Stage& waiter);

void report_switch_to_copies(const Pipeline::Core& core, const OutputStage& output);

// The runtime's checks on itself; each failure is a `runtime-invariant` finding.
void report_broken_invariant(const Pipeline::Core& core, const std::string& what);
void audit_pools(const Pipeline::Core& core);
void audit_end_of_stream(const Pipeline::Core& core, const OutputStage& output);

} // namespace mlasim
