#pragma once

#include <cstdint>

// Power is not modelled. Asking for it gives a warning and a summary with `enabled` false, as on a
// board whose rails cannot be read.
namespace simaai::neat {

enum class PowerMonitorProfile { Auto, ModalixSom, ModalixDvt, Custom };

struct PowerMonitorOptions {
  bool enabled = false;
  int sample_interval_ms = 100;
  PowerMonitorProfile profile = PowerMonitorProfile::Auto;
};

struct PowerSummary {
  bool enabled = false;
  std::uint64_t samples = 0;
  double duration_seconds = 0.0;
  double total_avg_watts = 0.0;
  double total_min_watts = 0.0;
  double total_max_watts = 0.0;
  double energy_joules = 0.0;
};

inline PowerMonitorOptions
board_power_monitor_options(int sample_interval_ms = 100,
                            PowerMonitorProfile profile = PowerMonitorProfile::Auto) {
  return {true, sample_interval_ms, profile};
}

} // namespace simaai::neat
