// Hands a turn to a second thread and back through a condition variable, COUNT times.
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::stol(argv[1]) : 0;
  std::mutex mutex;
  std::condition_variable changed;
  bool turn = false;
  const auto play = [&](bool side) {
    for (long trip = 0; trip < count; ++trip) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return turn == side; });
      turn = !side;
      lock.unlock();
      changed.notify_one();
    }
  };
  const std::jthread other(play, true);
  play(false);
}
