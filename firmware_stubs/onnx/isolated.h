#pragma once

#include <functional>
#include <optional>
#include <string>

namespace mlasim {

/// What `work` returns, computed in a child process with a minute of CPU time and 8 GiB of memory
/// more than this one has. Nothing if it crashes, throws or passes those limits.
std::optional<std::string> run_isolated(const std::function<std::string()>& work);

} // namespace mlasim
