#pragma once

#include <string>
#include <vector>

#include "nodes/common/Output.h"
#include "nodes/io/Input.h"
#include "pipeline/Graph.h"

namespace simaai::neat::graphs {

/// Every output gets each frame, and they share its storage.
Graph Branch(const std::string& input, const std::vector<std::string>& outputs);

/// ByFrame and ByPts give a bundle with a field for each input, labelled with its name.
Graph Combine(const std::vector<std::string>& inputs, const std::string& output,
              CombinePolicy policy = CombinePolicy::ByFrame);

} // namespace simaai::neat::graphs
