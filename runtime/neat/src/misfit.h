#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/NeatError.h"
#include "runtime/jobs/frame.h"

namespace simaai::neat::internal {

/// An input that Neat 0.4 itself refuses as it sets a pipeline up for it. What the program sees
/// depends on whether that happens in a build, at a first push or later.
class Misfit : public NeatError {
public:
  enum class Of : std::uint8_t {
    InputShape, ///< It is malformed, or larger than its Input's options allow.
    Contract,   ///< A model's Preproc or max_input_bytes refuses it, with no error code.
  };

  Misfit(Of kind, const NeatError& error) : NeatError(error), kind_(kind) {}

  /// Throws what Graph::build does when this is its sample or its camera's picture.
  [[noreturn]] void fail_build(bool of_chain) const;
  /// What ends the Run when this is pushed.
  [[nodiscard]] mlasim::RunFault fault(bool sets_pipeline_up) const;

private:
  Of kind_;
};

/// Throws a Misfit under Neat 0.4, and a NeatError with that code under later releases.
[[noreturn]] void fail_to_fit(Misfit::Of kind, std::string_view code, std::string_view message);

} // namespace simaai::neat::internal
