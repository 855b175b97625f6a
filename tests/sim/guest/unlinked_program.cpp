// Knows nothing of mlasim, and is simulated only because `mlasim run` preloads it.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

int main() {
  const auto start = std::chrono::steady_clock::now();
  std::atomic<int> stage{0};
  std::thread other([&] {
    for (int next = 1; next <= 2; ++next) {
      std::this_thread::sleep_for(std::chrono::hours(1));
      stage = next;
    }
  });
  while (stage == 0) {
    __builtin_ia32_pause();
  }
  long laps = 0;
  while (stage == 1) {
    ++laps;
  }
  other.join();
  const auto hours = (std::chrono::steady_clock::now() - start) / std::chrono::hours(1);
  std::printf("%ld hours\n", hours);
  return laps > 0 ? 0 : 1;
}
