#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"
#include "traces/import/capture_trace.h"

void read_input(std::string_view bytes) {
  static const mlasim::Platform platform = mlasim::load_platform();
  write_capture_trace(mlasim::trace::read_capture(memory_file(bytes)), platform,
                      [](std::string_view) {});
}
