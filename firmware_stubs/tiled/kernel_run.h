#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "firmware_stubs/tiled/tiled_plan.h"

namespace mlasim {

/// The bytes of a kernel's inputs and outputs, each in the order declared.
struct KernelValues {
  std::span<const std::span<const std::byte>> inputs;
  std::span<const std::span<std::byte>> outputs;
};

struct KernelOutcome {
  double cycles = 0;
  std::uint64_t dram_bytes = 0;
  std::vector<Finding> findings;
};

/// The calls that all subgroups together may make; it also ends a body that loops for ever.
inline constexpr std::uint64_t kMaxKernelCalls = 32'000'000;
inline constexpr std::size_t kMaxTransfersInFlight = 1024; ///< Of one subgroup.

/// Runs every work group on the CVU's cores, DMA and scratchpad, in the order of simulated time.
/// Without `values` no tensor byte moves. Throws a std::exception if the tiles do not fit, the
/// body misuses its subgroup, or the body throws one.
KernelOutcome run_kernel(const TiledKernel& kernel, const CvuResources& cvu,
                         const KernelValues* values);

} // namespace mlasim
