#include "sim/checker/suppressions.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

void read_input(std::string_view bytes) {
  mlasim::Suppressions suppressions;
  suppressions.read(memory_file(bytes));
  static_cast<void>(
      suppressions.silences({.kind = "leak", .notes = {{"here", {{"main", "app.c", 120}}}}}));
}
