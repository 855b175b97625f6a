#pragma once

#include <memory>

#include "builder/Node.h"

namespace simaai::neat::nodes {

/// Lets the CapsRaw that follows change the size, on an A65.
std::shared_ptr<Node> VideoScale();

} // namespace simaai::neat::nodes
