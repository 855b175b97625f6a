#pragma once

#include <string>
#include <vector>

#include "builder/GraphPrinter.h"
#include "pipeline/NeatError.h"
#include "runtime/neat/src/graph/composition.h"

// A graph in words. Element names take the options' prefix and suffix.
namespace simaai::neat::internal {

/// With no error in it.
GraphReport report_on(const std::vector<Vertex>& vertices, const GraphOptions& options);

/// The same error, with the graph's nodes in its report.
NeatError with_graph(const NeatError& error, const std::vector<Vertex>& vertices,
                     const GraphOptions& options);

std::string describe(const Composition& composition, const std::string& name,
                     const GraphOptions& options, const GraphPrinter::Options& style);

const char* name_of(CombinePolicy policy);

} // namespace simaai::neat::internal
