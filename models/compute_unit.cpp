#include "models/compute_unit.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/driver/chip_events.h"

namespace mlasim {

ComputeUnit::ComputeUnit(const sc_core::sc_module_name& module_name, const Board& board,
                         const UnitConfig& config)
    : TimedModule(module_name, board.kernel), config_(config), firmware_(board.firmware),
      events_(board.events), queue_(config.scheduling), lanes_(config.lanes),
      free_lanes_(config.lanes) {
  memory.register_nb_transport_bw(this, &ComputeUnit::on_response);
  for (std::uint32_t index = 0; index < config.lanes; ++index) {
    Lane& lane = lanes_[index];
    lane.burst = new Burst;
    lane.burst->lane = lane.index = index;
    lane.payload.set_extension(lane.burst);
  }
}

void ComputeUnit::enqueue(Task& task, Duration delay) {
  task.queued = kernel().now() + delay;
  if (queue_.empty() && free_lanes_ >= lanes_for(task)) {
    start(task);
    return;
  }
  queue_.push(task);
  dispatch();
}

inline void ComputeUnit::dispatch() {
  while (!queue_.empty() && free_lanes_ >= lanes_for(queue_.front())) {
    Task& task = queue_.front();
    queue_.pop();
    start(task);
  }
}

inline ComputeUnit::Lane& ComputeUnit::first_free_lane() {
  auto lane = lanes_.begin();
  while (lane->task != nullptr) {
    ++lane;
  }
  return *lane;
}

void ComputeUnit::start(Task& task) {
  Lane& lane = first_free_lane();
  free_lanes_ -= lanes_for(task);
  lane.task = &task;
  lane.turn = ++turns_;
  const Time now = kernel().now();
  task.started = std::max(now, task.queued);
  lane.fetching = task.demand.fetch.bytes != 0;
  if (lane.fetching) {
    transfer(lane, task.demand.fetch, {}, task.started - now);
  } else {
    compute(lane, task.started - now);
  }
  firmware_.on_start(config_.unit, task);
}

inline void ComputeUnit::transfer(Lane& lane, const Transfer& what, Duration pace, Duration delay) {
  lane.burst->bytes = what.bytes;
  lane.burst->pace = pace;
  lane.burst->port_gbps = config_.port_gbps * lane.task->demand.ports;
  lane.payload.set_address(what.memory == MemoryKind::Dram ? kDramBase : kOcmBase);
  lane.payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time annotated = to_sc_time(delay);
  memory->nb_transport_fw(lane.payload, phase, annotated);
}

inline void ComputeUnit::compute(Lane& lane, Duration delay) {
  const Demand& demand = lane.task->demand;
  delay += prepare(*lane.task);
  if (demand.beside.bytes != 0) {
    transfer(lane, demand.beside, demand.busy, delay);
  } else {
    finish_at(lane, kernel().now() + delay + demand.busy);
  }
}

inline void ComputeUnit::finish_at(Lane& lane, Time due) {
  Lane** place = &first_due_;
  while (*place != nullptr && std::tie((*place)->due, (*place)->turn) < std::tie(due, lane.turn)) {
    place = &(*place)->next_due;
  }
  lane.due = due;
  lane.next_due = std::exchange(*place, &lane);
  wake_at(first_due_->due);
}

tlm::tlm_sync_enum ComputeUnit::on_response(Payload& payload, tlm::tlm_phase& /*phase*/,
                                            sc_core::sc_time& /*delay*/) {
  Lane& lane = lanes_[payload.get_extension<Burst>()->lane];
  if (std::exchange(lane.fetching, false)) {
    compute(lane, {});
  } else {
    finish(lane);
  }
  return tlm::TLM_COMPLETED;
}

void ComputeUnit::on_wake(Time now) {
  while (first_due_ != nullptr && first_due_->due <= now) {
    Lane& lane = *std::exchange(first_due_, first_due_->next_due);
    wake_at(first_due_ != nullptr ? first_due_->due : kNever);
    finish(lane);
  }
}

void ComputeUnit::finish(Lane& lane) {
  Task& task = *std::exchange(lane.task, nullptr);
  const std::uint32_t held = lanes_for(task);
  UnitWorked worked{config_.unit, lane.index, task.tag, task.started, task.demand.on_cores};
  for (; worked.lane < lane.index + held; ++worked.lane) {
    events_.emit(worked);
  }
  free_lanes_ += held;
  firmware_.on_end(config_.unit, task);
  on_task_ended(task);
  dispatch();
}

} // namespace mlasim
