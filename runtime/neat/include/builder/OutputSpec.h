#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "pipeline/PayloadType.h"

namespace simaai::neat {

class Node;

enum class SpecCertainty { Unknown = 0, Hint, Derived, Authoritative };

/// What leaves a node, as far as its options tell.
struct OutputSpec {
  PayloadType payload_type = PayloadType::Auto;
  std::string media_type;
  std::string format;
  int width = -1;
  int height = -1;
  int depth = -1;
  int fps_num = 0;
  int fps_den = 1;
  std::string memory;
  std::string layout;
  std::string dtype;
  std::size_t byte_size = 0;
  SpecCertainty certainty = SpecCertainty::Unknown;
  std::string note;

  bool is_unknown() const;
  bool has_shape() const { return width > 0 && height > 0; }
};

class OutputSpecProvider {
public:
  virtual ~OutputSpecProvider() = default;

  virtual OutputSpec output_spec(const OutputSpec& input) const = 0;
};

/// 0 if the spec does not say.
std::size_t expected_byte_size(const OutputSpec& spec);
OutputSpec derive_output_spec(std::span<const std::shared_ptr<Node>> nodes,
                              const OutputSpec& input = {});

} // namespace simaai::neat
