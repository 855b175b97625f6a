#include "runtime/driver/process.h"
#include "sim/checker/checker.h"
#include "sim/simulation.h"

namespace mlasim {
namespace {

class Guest final : public Process {
public:
  Driver& driver() override { return simulation_.chip(); }
  [[nodiscard]] const ModelOverrides& model_overrides() const override { return options_.models; }
  [[nodiscard]] ThreadId current_thread() const override { return 0; }
  Site capture_site() override { return simulation_.checker().capture_site(); }
  void park(Parking& parking) override {
    while (!parking.released) {
      simulation_.chip().run();
    }
  }
  void release(Parking& parking) override {
    parking.released = true;
    simulation_.chip().pause();
  }
  void schedule_point() override {}

private:
  SimOptions options_;
  Simulation simulation_{options_, Simulation::Workload::Program, "program"};
};

} // namespace

Process& this_process() {
  static auto* guest = new Guest;
  return *guest;
}

} // namespace mlasim
