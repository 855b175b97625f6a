#include "sim/pack/samples.h"
#include "tests/fuzz/fuzz.h"

void read_input(std::string_view bytes) { mlasim::parse_numpy(bytes); }
