#include "runtime/neat/src/misfit.h"

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/sdk.h"

namespace simaai::neat::internal {

void Misfit::fail_build(bool of_chain) const {
  if (kind_ == Of::InputShape) {
    fail(report().error_code, report().repro_note);
  }
  if (of_chain) {
    fail_plainly(report().error_code, report().repro_note);
  }
  fail(error_codes::kPipelineShape, report().repro_note);
}

mlasim::RunFault Misfit::fault(bool sets_pipeline_up) const {
  const bool keeps_code = sets_pipeline_up && kind_ == Of::InputShape;
  return {keeps_code ? report().error_code : error_codes::kRuntimeElementFailed,
          report().repro_note};
}

void fail_to_fit(Misfit::Of kind, std::string_view code, std::string_view message) {
  if (has(Change::ElementErrorCodes)) {
    fail(code, message);
  }
  throw Misfit(kind, neat_error(code, message));
}

} // namespace simaai::neat::internal
