#pragma once

#include <array>

#include "models/bandwidth_arbiter.h"
#include "models/bus.h"

namespace mlasim {

/// Routes each unit's bursts to a memory, and responds when their share of the bandwidth has
/// carried them.
class Interconnect final : public TimedModule {
public:
  std::array<tlm_utils::passthrough_target_socket_tagged<Interconnect>, kUnitCount> masters;
  std::array<tlm_utils::simple_initiator_socket<Interconnect>, kMemoryKinds> memories;

  Interconnect(const sc_core::sc_module_name& module_name, Kernel& kernel, double gbps)
      : TimedModule(module_name, kernel), arbiter_(gbps) {
    for (std::size_t master = 0; master < masters.size(); ++master) {
      masters[master].register_nb_transport_fw(this, &Interconnect::request,
                                               static_cast<int>(master));
    }
  }

  void set_capacity(MemoryKind memory, double gbps) {
    arbiter_.set_capacity(memory, gbps, kernel().now());
    wake_at(arbiter_.next_due());
  }

private:
  tlm::tlm_sync_enum request(int master, Payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    const MemoryKind memory =
        payload.get_address() >= kDramBase ? MemoryKind::Dram : MemoryKind::Ocm;
    Burst& burst = *payload.get_extension<Burst>();
    burst.master = master;
    sc_core::sc_time latency;
    memories[static_cast<std::size_t>(memory)]->nb_transport_fw(payload, phase, latency);

    const Duration on_the_wire = nanoseconds(static_cast<double>(burst.bytes) / burst.port_gbps);
    const Duration alone = to_duration(delay) +
                           std::max({burst.pace, to_duration(latency) + on_the_wire, Duration{1}});
    arbiter_.add(&payload, {burst.bytes, memory}, alone, kernel().now());
    wake_at(arbiter_.next_due());
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void on_wake(Time now) override {
    while (arbiter_.next_due() <= now) {
      auto& payload = *static_cast<Payload*>(arbiter_.finish_next(now));
      wake_at(arbiter_.next_due());
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_core::sc_time delay;
      masters[payload.get_extension<Burst>()->master]->nb_transport_bw(payload, phase, delay);
    }
  }

  BandwidthArbiter arbiter_;
};

} // namespace mlasim
