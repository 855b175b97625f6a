#include "models/soc.h"

#include "models/interconnect.h"
#include "models/mailbox.h"
#include "models/memory_controller.h"
#include "models/timers.h"
#include "models/units.h"

namespace mlasim {

std::uint32_t lanes_of(const Platform& platform, Unit unit) {
  switch (unit) {
  case Unit::A65:
    return platform.a65.cores;
  case Unit::Cvu:
    return platform.cvu.jobs;
  case Unit::Dma:
    return platform.dma.channels;
  case Unit::Mla:
    break;
  }
  return 1;
}

double sustained_dram_gbps(const Platform& platform) {
  return platform.dram.bandwidth_gbps * platform.dram.efficiency;
}

struct Soc::Modules {
  Modules(const Platform& platform, Firmware& firmware, EventStream& events)
      : board{kernel, firmware, events}, timers("timers", kernel), a65("a65", board, platform.a65),
        mla("mla", board, platform.mla), cvu("cvu", board, platform.cvu),
        // A channel reads and writes at once; a lane does one and then the other.
        dma("dma", board, {Unit::Dma, platform.dma.channels, 2 * platform.dma.port_gbps}),
        mla_mailbox("mla_mailbox", platform.mailbox), cvu_mailbox("cvu_mailbox", platform.mailbox),
        dma_mailbox("dma_mailbox", platform.mailbox),
        interconnect("interconnect", kernel, platform.interconnect.bandwidth_gbps),
        dram("dram", sustained_dram_gbps(platform), platform.dram.latency),
        ocm("ocm", platform.ocm.bandwidth_gbps, platform.ocm.latency) {
    a65.memory.bind(interconnect.masters[static_cast<std::size_t>(Unit::A65)]);
    attach(Unit::Mla, mla, mla_mailbox);
    attach(Unit::Cvu, cvu, cvu_mailbox);
    attach(Unit::Dma, dma, dma_mailbox);
    attach(MemoryKind::Dram, dram, platform.dram.background_gbps);
    attach(MemoryKind::Ocm, ocm, 0);
    kernel.elaborate();
  }

  void attach(Unit unit, Accelerator& device, Mailbox& mailbox) {
    const std::size_t line = A65Cluster::line_of(unit);
    a65.mailboxes.at(line).bind(mailbox.from_host);
    mailbox.to_device.bind(device.commands);
    device.interrupt.bind(mailbox.from_device);
    mailbox.to_host.bind(a65.interrupts.at(line));
    device.memory.bind(interconnect.masters.at(static_cast<std::size_t>(unit)));
  }

  void attach(MemoryKind kind, MemoryController& memory, double background_gbps) {
    interconnect.memories.at(static_cast<std::size_t>(kind)).bind(memory.port);
    interconnect.set_capacity(kind, memory.gbps_beside(background_gbps));
  }

  Kernel kernel;
  Board board;
  Timers timers;
  A65Cluster a65;
  Mla mla;
  Cvu cvu;
  Accelerator dma;
  Mailbox mla_mailbox;
  Mailbox cvu_mailbox;
  Mailbox dma_mailbox;
  Interconnect interconnect;
  MemoryController dram;
  MemoryController ocm;
};

Soc::Soc(const Platform& platform, Firmware& firmware, EventStream& events)
    : modules_(std::make_unique<Modules>(platform, firmware, events)) {}

Soc::~Soc() = default;

Clock& Soc::clock() { return modules_->timers; }

bool Soc::run(Time limit) { return modules_->kernel.run(limit); }

void Soc::pause() { modules_->kernel.pause(); }

void Soc::run_on_a65(Task& task, Duration delay) { modules_->a65.enqueue(task, delay); }

void Soc::post(Unit accelerator, Task& task) { modules_->a65.post(accelerator, task); }

void Soc::set_background_gbps(double gbps) {
  modules_->interconnect.set_capacity(MemoryKind::Dram, modules_->dram.gbps_beside(gbps));
}

std::uint64_t Soc::dram_bytes() const { return modules_->dram.bytes_moved(); }

} // namespace mlasim
