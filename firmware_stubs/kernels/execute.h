#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/driver/op.h"

namespace mlasim {

/// A frame's values that a kernel refuses, such as a pillar outside the canvas.
class BadData : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct BoundInput {
  std::span<const std::byte> bytes;
  const TensorDesc* desc = nullptr; ///< As this frame has it.
};

struct CvuResources;

/// The memory of one job.
struct JobBuffers {
  std::vector<BoundInput> inputs;
  std::span<std::byte> output;
  std::int64_t source_width = 0;
  std::int64_t source_height = 0;
  const CvuResources* cvu = nullptr; ///< Needed by OpKind::Tiled alone.
  std::vector<std::string> warnings; ///< Filled by kernels; each becomes a warning finding.
};

/// Throws InputError unless every op has operands that its kernel takes and that lie inside the
/// program's buffers.
void check_program(const JobProgram& program);

/// Computes the outputs of a checked program. Throws BadData.
void execute(const JobProgram& program, JobBuffers& buffers);

} // namespace mlasim
