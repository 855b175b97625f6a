#include <systemc>

int sc_main(int /*argc*/, char** /*argv*/) {
  sc_core::sc_start();
  return 0;
}
