#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "models/compute_unit.h"

namespace mlasim {

/// The accelerators follow the A65 in Unit.
inline constexpr std::size_t kAccelerators = kUnitCount - 1;

/// The cores, which take work in order of arrival and talk to each accelerator's mailbox.
class A65Cluster final : public ComputeUnit {
public:
  std::array<tlm_utils::simple_initiator_socket<A65Cluster>, kAccelerators> mailboxes;
  std::array<tlm_utils::passthrough_target_socket<A65Cluster>, kAccelerators> interrupts;

  /// A core is slower than its port, so its own pace is its only limit.
  A65Cluster(const sc_core::sc_module_name& module_name, const Board& board,
             const Platform::A65& a65)
      : ComputeUnit(module_name, board,
                    {Unit::A65, a65.cores, std::numeric_limits<double>::infinity()}) {
    for (auto& line : interrupts) {
      line.register_nb_transport_fw(this, &A65Cluster::on_interrupt);
    }
  }

  static std::size_t line_of(Unit accelerator) { return static_cast<std::size_t>(accelerator) - 1; }

  void post(Unit accelerator, Task& task) { doorbell_.ring(mailboxes[line_of(accelerator)], task); }

private:
  tlm::tlm_sync_enum on_interrupt(Payload& payload, tlm::tlm_phase& /*phase*/,
                                  sc_core::sc_time& delay) {
    firmware().on_interrupt(Doorbell::accept(payload), to_duration(delay));
    return tlm::TLM_COMPLETED;
  }

  Doorbell doorbell_;
};

/// A unit that takes its tasks from a mailbox, and interrupts as each ends. The DMA controller is
/// no more than this.
class Accelerator : public ComputeUnit {
public:
  tlm_utils::passthrough_target_socket<Accelerator> commands{"commands"};
  tlm_utils::simple_initiator_socket<Accelerator> interrupt{"interrupt"};

  Accelerator(const sc_core::sc_module_name& module_name, const Board& board,
              const UnitConfig& config)
      : ComputeUnit(module_name, board, config) {
    commands.register_nb_transport_fw(this, &Accelerator::on_command);
  }

private:
  tlm::tlm_sync_enum on_command(Payload& payload, tlm::tlm_phase& /*phase*/,
                                sc_core::sc_time& delay) {
    enqueue(Doorbell::accept(payload), to_duration(delay));
    return tlm::TLM_COMPLETED;
  }

  void on_task_ended(Task& task) override { doorbell_.ring(interrupt, task); }

  Doorbell doorbell_;
};

/// Several jobs move data side by side, but their arithmetic takes all cores, in turn.
class Cvu final : public Accelerator {
public:
  Cvu(const sc_core::sc_module_name& module_name, const Board& board, const Platform::Cvu& cvu)
      : Accelerator(module_name, board, {Unit::Cvu, cvu.jobs, cvu.port_gbps, cvu.scheduling}) {}

private:
  Duration prepare(const Task& task) override {
    if (task.demand.on_cores == Duration{0}) {
      return {};
    }
    const Time ready = std::max(kernel().now(), task.started);
    const Time turn = std::max(ready, cores_free_);
    cores_free_ = turn + task.demand.on_cores;
    return turn - ready;
  }

  Time cores_free_{};
};

/// One job at a time. Its registers are rewritten when the model changes.
class Mla final : public Accelerator {
public:
  Mla(const sc_core::sc_module_name& module_name, const Board& board, const Platform::Mla& mla)
      : Accelerator(module_name, board, {Unit::Mla, 1, mla.port_gbps, mla.scheduling}),
        model_switch_(mla.model_switch) {}

private:
  Duration prepare(const Task& task) override {
    const std::uint32_t wanted = task.demand.model;
    const std::uint32_t last = std::exchange(model_, wanted);
    // Loading the first model has already written them.
    return last == 0 || wanted == 0 || last == wanted ? Duration{0} : model_switch_;
  }

  Duration model_switch_;
  std::uint32_t model_ = 0;
};

} // namespace mlasim
