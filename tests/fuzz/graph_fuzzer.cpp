#include "pipeline/Graph.h"
#include "pipeline/NeatError.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

/// What Graph::save writes.
void read_input(std::string_view bytes) {
  namespace neat = simaai::neat;
  try {
    const neat::Graph graph = neat::Graph::load(memory_file(bytes));
    (void)graph.describe();
    (void)graph.describe_backend();
    (void)graph.validate();
    graph.save("/dev/null");
  } catch (const neat::NeatError& error) {
    throw mlasim::InputError(error.what());
  }
}
