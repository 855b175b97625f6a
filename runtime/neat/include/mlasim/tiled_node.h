#pragma once

#include <memory>

#include "builder/Node.h"
#include "mlasim/tiled_kernel.h"

namespace mlasim {

/// A node of a Neat graph that runs `kernel` on the CVU. It takes a sample of the kernel's inputs
/// and gives one of its outputs, each in the order declared.
std::shared_ptr<simaai::neat::Node> tiled_node(std::shared_ptr<const TiledKernel> kernel);

} // namespace mlasim
