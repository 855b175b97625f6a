#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "builder/Node.h"

namespace simaai::neat {

class GraphPrinter final {
public:
  struct Options {
    bool show_index = true;
    bool show_kind = true;
    bool show_user_label = true;
    bool show_backend_fragment = false;
    bool show_element_names = false;
    std::size_t max_user_label_chars = 200;
    std::size_t max_fragment_chars = 220;
    std::size_t max_elements_per_node = 16;
  };

  /// One line a node, such as "0) Input  [image]".
  static std::string to_text(std::span<const std::shared_ptr<Node>> nodes);
  static std::string to_text(std::span<const std::shared_ptr<Node>> nodes, const Options& opt);
};

} // namespace simaai::neat
