#include "runtime/engine/stager.h"

#include <algorithm>

#include "runtime/engine/pipeline_core.h"

namespace mlasim {
namespace {

/// Tensors that share a buffer start on cache lines of their own.
constexpr std::uint64_t whole_lines(std::uint64_t bytes) { return (bytes + 63) / 64 * 64; }

} // namespace

Pool::Handle make_stage_pool(Pipeline::Core& core, Stage& stage, NameId name, std::uint32_t slots,
                             std::uint64_t bytes) {
  const AllocationRequest request{.size = std::max<std::uint64_t>(bytes, 1),
                                  .owner = core.driver.names()[name],
                                  .site = core.built_at};
  return Pool::create(core.driver, name, slots, request, [&core, &stage] {
    const Pipeline::Core::Entry entry(core);
    core.wake(stage);
  });
}

bool Stager::needed(const Frame& frame) {
  return std::ranges::any_of(frame.tensors,
                             [](const FrameTensor& tensor) { return !tensor.buffer; });
}

Stager::Outcome Stager::copy(Frame& frame, CpuWork& work) {
  std::uint64_t total = 0;
  for (const FrameTensor& tensor : frame.tensors) {
    total += tensor.buffer ? 0 : whole_lines(tensor.bytes);
  }
  if (!pool_ || pool_->slot_bytes() < total) {
    Names& names = core_.driver.names();
    pool_.reset();
    pool_ =
        make_stage_pool(core_, owner_, names.intern(names[owner_.name()] + ".in"), slots_, total);
    if (!pool_) {
      return Outcome::NoMemory;
    }
  }
  if (pool_->exhausted()) {
    return Outcome::NoBuffer;
  }

  const std::shared_ptr<Buffer> buffer = pool_->lend(frame.id);
  std::uint64_t offset = 0;
  for (FrameTensor& tensor : frame.tensors) {
    if (tensor.buffer) {
      continue;
    }
    if (tensor.host) {
      std::byte* first = buffer->data();
      tensor.host->copy_to({first + offset, tensor.bytes});
      tensor.host.reset();
    }
    tensor.buffer = buffer;
    tensor.offset = offset;
    offset += whole_lines(tensor.bytes);
    work.copy_bytes += tensor.bytes;
  }
  buffer->finish_cpu_write(work);
  return Outcome::Copied;
}

} // namespace mlasim
