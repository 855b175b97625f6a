#pragma once

#include <algorithm>
#include <cstdio>
#include <sys/resource.h>
#include <vector>

/// Prints the median CPU time of `frame` in milliseconds. The clocks of a simulated program show
/// simulated time, so it asks the kernel for the process's usage.
template <typename Frame> void print_frame_time(Frame frame) {
  const auto used_ms = [] {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return 1e3 * static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-3 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  };
  std::vector<double> times(31);
  for (double& time : times) {
    const double start = used_ms();
    frame();
    time = used_ms() - start;
  }
  std::ranges::sort(times);
  std::printf("%f\n", times[times.size() / 2]);
}
