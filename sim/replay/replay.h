#pragma once

#include <filesystem>

#include "sim/options.h"
#include "sim/report/report.h"

namespace mlasim {

bool is_trace(const std::filesystem::path& path);

/// Runs a trace again, and writes the files that `options` name. Settings may be platform keys or
/// run keys; an empty platform and a seed of 0 keep the trace's own. Throws InputError.
Report replay_trace(const std::filesystem::path& path, const SimOptions& options);

} // namespace mlasim
