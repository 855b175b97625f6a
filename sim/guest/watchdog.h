#pragma once

namespace mlasim {

/// Starts, once, the host thread that notices when the holder of the turn is asleep in the kernel,
/// and that keeps the limit on host time. It only ever sends signals: see interrupts.h.
void start_watchdog();
/// In a forked child, which does not inherit it.
void forget_watchdog();

/// If the calling thread is later found asleep on a lock, ends the process by `signal`.
void end_process_if_stalled(int signal);

} // namespace mlasim
