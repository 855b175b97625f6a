#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/driver/op.h"

namespace mlasim {

/// The jobs that take a frame through a model, in order. Each one's results are the next one's
/// inputs.
struct Route {
  std::string name;
  std::vector<std::shared_ptr<const JobProgram>> jobs;
};

} // namespace mlasim
