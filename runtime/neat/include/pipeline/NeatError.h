#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "pipeline/GraphReport.h"

namespace simaai::neat {

/// The text begins with "[code]", and report().error_code has the same code.
class NeatError : public std::runtime_error {
public:
  explicit NeatError(std::string msg, GraphReport report = {});

  const GraphReport& report() const { return report_; }

private:
  GraphReport report_;
};

} // namespace simaai::neat
