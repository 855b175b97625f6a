#include "runtime/model/statistics.h"
#include "tests/fuzz/fuzz.h"

void read_input(std::string_view bytes) { mlasim::scheduled_cycles(bytes, "fuzz"); }
