#pragma once

#include <algorithm>

#include "models/bus.h"

namespace mlasim {

/// DRAM or OCM: a latency, and a bandwidth for the interconnect to share out.
class MemoryController final : public sc_core::sc_module {
public:
  tlm_utils::passthrough_target_socket<MemoryController> port{"port"};

  MemoryController(const sc_core::sc_module_name& module_name, double sustained_gbps,
                   Duration latency)
      : sc_module(module_name), sustained_gbps_(sustained_gbps), latency_(to_sc_time(latency)) {
    port.register_nb_transport_fw(this, &MemoryController::access);
  }

  /// What is left beside masters that must not wait, such as cameras and codecs. They are served
  /// first, but never starve the others.
  [[nodiscard]] double gbps_beside(double background_gbps) const {
    constexpr double kGuaranteedShare = 0.05;
    return std::max(sustained_gbps_ - background_gbps, sustained_gbps_ * kGuaranteedShare);
  }

  [[nodiscard]] std::uint64_t bytes_moved() const { return bytes_moved_; }

private:
  tlm::tlm_sync_enum access(Payload& payload, tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
    bytes_moved_ += payload.get_extension<Burst>()->bytes;
    delay += latency_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  }

  double sustained_gbps_;
  sc_core::sc_time latency_;
  std::uint64_t bytes_moved_ = 0;
};

} // namespace mlasim
