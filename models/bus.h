#pragma once

#include <cstdint>
#include <cstring>
#include <tlm>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "models/kernel.h"
#include "models/task.h"

// The two kinds of TLM-2.0 transaction. Both use the generic payload and non-blocking transport.
namespace mlasim {

using Payload = tlm::tlm_generic_payload;

/// Where the memories lie in the chip's address map.
inline constexpr std::uint64_t kOcmBase = 0;
inline constexpr std::uint64_t kDramBase = 0x10'0000'0000;

/// Makes a payload stand for a whole transfer. It carries time only, so its command is
/// TLM_IGNORE_COMMAND; the firmware moves the bytes.
struct Burst : tlm::tlm_extension<Burst> {
  std::uint64_t bytes = 0;
  Duration pace{}; ///< The master cannot make or use the bytes in less time.
  double port_gbps = 0;
  std::uint32_t lane = 0; ///< The master's own note.
  int master = 0;         ///< The interconnect's own note.

  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new Burst(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const Burst&>(other);
  }
};

/// A write of a descriptor's address to a register, which completes at once. The annotated delay
/// says when it takes effect.
class Doorbell {
public:
  Doorbell() {
    payload_.set_write();
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&task_));
    payload_.set_data_length(sizeof(std::uintptr_t));
    payload_.set_streaming_width(sizeof(std::uintptr_t));
  }

  template <typename Socket> void ring(Socket& socket, Task& task) {
    task_ = &task;
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    socket->nb_transport_fw(payload_, phase, delay);
  }

  /// For the target.
  static Task& accept(Payload& payload) {
    Task* task = nullptr;
    std::memcpy(&task, payload.get_data_ptr(), sizeof(std::uintptr_t));
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return *task;
  }

private:
  Payload payload_;
  Task* task_ = nullptr;
};

} // namespace mlasim
