#pragma once

#include <memory>

#include "builder/Node.h"

namespace simaai::neat::nodes {

/// Lets the CapsRaw that follows change the pixel format, on an A65.
std::shared_ptr<Node> VideoConvert();

} // namespace simaai::neat::nodes
