#pragma once

#include <memory>

#include "builder/Node.h"

namespace simaai::neat::nodes {

/// Holds up to 200 more frames before the next stage.
std::shared_ptr<Node> Queue();

} // namespace simaai::neat::nodes
