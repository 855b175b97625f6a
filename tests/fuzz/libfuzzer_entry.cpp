#include <csignal>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <sys/prctl.h>

#include "runtime/base/host_scope.h"
#include "tests/fuzz/fuzz.h"

/// A fuzzer that links Neat is a simulated program, yet libFuzzer needs the host's clock, threads
/// and signals. The symbolizer that it starts also reads the time-stamp counter.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  [[maybe_unused]] static const auto* const for_good = new mlasim::HostScope;
  sigset_t wanted;
  ::sigemptyset(&wanted);
  for (const int signal :
       {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGSEGV, SIGTERM, SIGXCPU}) {
    std::signal(signal, SIG_DFL);
    ::sigaddset(&wanted, signal);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &wanted, nullptr);
  return ::prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    read_input({reinterpret_cast<const char*>(data), size});
  } catch (const mlasim::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}

/// SystemC never frees the blocks that it takes timed events from.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): LeakSanitizer's name.
extern "C" const char* __lsan_default_suppressions() { return "leak:sc_event_timed::allocate"; }
