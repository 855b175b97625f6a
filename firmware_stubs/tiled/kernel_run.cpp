#include "firmware_stubs/tiled/kernel_run.h"

#include <algorithm>
#include <deque>
#include <fmt/core.h>
#include <queue>
#include <tuple>

#include "firmware_stubs/tiled/cvu_subgroup.h"

namespace mlasim {
namespace {

using State = CvuSubgroup::State;

constexpr std::uint64_t kCounterBytes = 4;

/// The bytes of one kind of tile, with their sum spelt out.
struct Demand {
  std::uint64_t bytes = 0;
  std::string parts;

  void add(std::string_view name, std::uint64_t size) {
    bytes += size;
    parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", name, size);
  }
};

/// How many work groups run side by side. Throws if not even one fits.
tiled::Index resident_groups(const tiled::Declaration& kernel, const CvuResources& cvu) {
  Demand local;
  Demand own;
  for (const tiled::Declaration::Storage& tile : kernel.tiles) {
    (tile.is_local ? local : own).add(fmt::format("'{}'", tile.name), bytes_of(tile));
  }
  if (kernel.counters > 0) {
    local.add("counters", kernel.counters * kCounterBytes);
  }
  if (local.bytes > cvu.local_bytes) {
    throw std::length_error(
        fmt::format("a work group needs {} bytes of local memory ({}), and {} are available",
                    local.bytes, local.parts, cvu.local_bytes));
  }
  const tiled::Index sharing = tiled::divide_up(kernel.subgroups, cvu.cores);
  if (own.bytes * sharing > cvu.private_bytes) {
    throw std::length_error(fmt::format(
        "a core needs {} bytes of private memory ({}{}), and {} are available", own.bytes * sharing,
        own.parts, sharing > 1 ? fmt::format(", for each of {} subgroups", sharing) : "",
        cvu.private_bytes));
  }
  const auto by_memory =
      static_cast<tiled::Index>(cvu.local_bytes / std::max<std::uint64_t>(local.bytes, 1));
  return std::max<tiled::Index>(
      1, std::min({cvu.cores / kernel.subgroups, by_memory, kernel.work_groups}));
}

/// Cores and scratchpad that run one work group after another.
class GroupSlot {
public:
  GroupSlot(RunState& run, tiled::Index slot) : run_(run) {
    const tiled::Declaration& kernel = run.kernel.declaration();
    for (const tiled::Declaration::Storage& tile : kernel.tiles) {
      group_.tiles.push_back(tile.is_local ? std::make_unique<TileMemory>(tile) : nullptr);
    }
    for (tiled::Index index = 0; index < kernel.subgroups; ++index) {
      subgroups.emplace_back(run, group_, index, (slot * kernel.subgroups + index) % run.cvu.cores);
    }
  }

  void begin(tiled::Index work_group, double time) {
    group_.number = work_group;
    group_.counters.assign(run_.kernel.declaration().counters, {});
    pass_barrier();
    for (const std::unique_ptr<TileMemory>& tile : group_.tiles) {
      if (tile && run_.values != nullptr) {
        tile->scramble();
      }
    }
    for (CvuSubgroup& subgroup : subgroups) {
      subgroup.begin(time);
    }
  }

  /// Counts a subgroup that has ended or reached a barrier. True for the last one.
  bool stop(double time) {
    last_stop_ = std::max(last_stop_, time);
    stopped_ = (stopped_ + 1) % subgroups.size();
    return stopped_ == 0;
  }

  [[nodiscard]] double last_stop() const { return last_stop_; }

  /// When all have stopped: true if the work group has ended, and otherwise lifts its barrier.
  bool settle() {
    const auto waiting = std::ranges::count(subgroups, State::AtBarrier, &CvuSubgroup::state);
    if (waiting == 0) {
      return true;
    }
    if (waiting < std::ssize(subgroups)) {
      throw std::logic_error(
          fmt::format("in work group {}, {} of {} subgroups wait at a barrier that the others "
                      "have ended without reaching",
                      group_.number, waiting, subgroups.size()));
    }
    pass_barrier();
    for (CvuSubgroup& subgroup : subgroups) {
      subgroup.leave_barrier(last_stop_ + run_.cvu.barrier_cycles);
    }
    return false;
  }

  std::deque<CvuSubgroup> subgroups;

private:
  void pass_barrier() {
    for (const std::unique_ptr<TileMemory>& tile : group_.tiles) {
      if (tile) {
        tile->pass_barrier();
      }
    }
  }

  RunState& run_;
  GroupState group_;
  std::size_t stopped_ = 0;
  double last_stop_ = 0;
};

/// A subgroup that can take its next step. Equal times go by position.
struct Turn {
  double time;
  std::uint32_t slot;
  std::uint32_t subgroup;

  bool operator>(const Turn& other) const {
    return std::tie(time, slot, subgroup) > std::tie(other.time, other.slot, other.subgroup);
  }
};

} // namespace

KernelOutcome run_kernel(const TiledKernel& kernel, const CvuResources& cvu,
                         const KernelValues* values) {
  const tiled::Declaration& declared = kernel.declaration();
  const tiled::Index slot_count = resident_groups(declared, cvu);
  RunState run{.kernel = kernel, .cvu = cvu, .values = values};
  run.core_free.resize(cvu.cores);
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  for (const tiled::Declaration::Tensor& tensor : declared.tensors) {
    run.matrices.emplace_back(tensor);
    run.operand_of_matrix.push_back(tensor.is_output ? outputs++ : inputs++);
  }

  std::deque<GroupSlot> slots;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  const auto wake = [&](std::uint32_t slot) {
    std::uint32_t index = 0;
    for (const CvuSubgroup& subgroup : slots[slot].subgroups) {
      turns.push({subgroup.time(), slot, index++});
    }
  };
  tiled::Index begun = 0;
  for (; begun < slot_count; ++begun) {
    slots.emplace_back(run, begun).begin(begun, 0);
    wake(begun);
  }
  while (!turns.empty()) {
    Turn turn = turns.top();
    turns.pop();
    GroupSlot& slot = slots[turn.slot];
    CvuSubgroup& subgroup = slot.subgroups[turn.subgroup];
    do {
      subgroup.advance();
      turn.time = subgroup.time();
    } while (subgroup.state() == State::Running && (turns.empty() || turns.top() > turn));

    if (subgroup.state() == State::Running) {
      turns.push(turn);
    } else if (slot.stop(turn.time)) {
      const bool ended = slot.settle();
      run.outcome.cycles = std::max(run.outcome.cycles, slot.last_stop());
      if (ended && begun == declared.work_groups) {
        continue;
      }
      if (ended) {
        slot.begin(begun++, slot.last_stop());
      }
      wake(turn.slot);
    }
  }
  return std::move(run.outcome);
}

} // namespace mlasim
