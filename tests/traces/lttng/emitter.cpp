// Stands in for a board: a thread for each of three plugins sleeps through its work, and emits
// Neat's tracepoints around it. Usage: lttng_emitter FRAMES PERIOD_US IN_FLIGHT
#include <array>
#include <chrono>
#include <cstdint>
#include <semaphore>
#include <string>
#include <thread>
#include <vector>

extern "C" void emit_span(int type, int node, const char* element, const char* backend,
                          const char* phase, const char* kernel, std::int64_t frame);
extern "C" void emit_message(int type, int edge, std::int64_t frame);

namespace {
using namespace std::chrono_literals;

enum Message { kQueueIn = 2, kQueueOut = 3, kEntry = 5, kPull = 6 };

struct Plugin {
  const char* element;
  const char* backend;
  std::chrono::microseconds work;
};

constexpr std::array<Plugin, 3> kPlugins{{{"neatprocesscvu0", "CVU", 400us},
                                          {"neatprocessmla0", "MLA", 900us},
                                          {"neatprocesscvu1", "CVU", 150us}}};

struct Queue {
  std::counting_semaphore<> frames{0};
};

void run_plugin(int node, int frames, Queue& input, Queue& output) {
  const Plugin& plugin = kPlugins.at(node);
  for (int frame = 0; frame < frames; ++frame) {
    input.frames.acquire();
    emit_message(kQueueOut, node, frame);
    emit_span(0, node, plugin.element, plugin.backend, "Exec", "stage_wall_v2", frame);
    std::this_thread::sleep_for(20us);
    emit_span(0, node, plugin.element, plugin.backend, "Run", "backend_wall_v2", frame);
    std::this_thread::sleep_for(plugin.work);
    emit_span(1, node, plugin.element, plugin.backend, "Run", "backend_wall_v2", frame);
    emit_span(1, node, plugin.element, plugin.backend, "Exec", "stage_wall_v2", frame);
    emit_message(kQueueIn, node + 1, frame);
    output.frames.release();
  }
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    return 2;
  }
  const int frames = std::stoi(argv[1]);
  const std::chrono::microseconds period(std::stoi(argv[2]));
  std::counting_semaphore<> window(std::stoi(argv[3]));
  std::array<Queue, kPlugins.size() + 1> queues;

  std::vector<std::jthread> threads;
  for (std::size_t node = 0; node < kPlugins.size(); ++node) {
    threads.emplace_back(
        [&, node] { run_plugin(static_cast<int>(node), frames, queues[node], queues[node + 1]); });
  }
  threads.emplace_back([&] {
    for (int frame = 0; frame < frames; ++frame) {
      queues.back().frames.acquire();
      emit_message(kQueueOut, kPlugins.size(), frame);
      emit_message(kPull, -1, frame);
      window.release();
    }
  });
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    std::this_thread::sleep_until(start + frame * period);
    window.acquire();
    emit_message(kEntry, -1, frame);
    emit_message(kQueueIn, 0, frame);
    queues.front().frames.release();
  }
}
