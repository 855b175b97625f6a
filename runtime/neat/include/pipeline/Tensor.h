#pragma once

#include "pipeline/TensorCore.h"
#include "pipeline/TensorSpec.h"

namespace simaai::neat {

using TensorList = std::vector<Tensor>;

} // namespace simaai::neat
