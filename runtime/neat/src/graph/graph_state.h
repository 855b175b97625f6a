#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "pipeline/Graph.h"
#include "runtime/neat/src/graph/composition.h"

namespace simaai::neat {

struct Graph::State {
  std::string name;
  GraphOptions options;
  internal::Composition composition;
  internal::Composition::Origin origin{std::make_shared<char>()};
  std::shared_ptr<void> guard;
  std::string last_pipeline;
  Run synchronous; ///< Kept between calls of run().

  /// Makes a change to the composition whole, or not at all.
  template <typename Change> void change(Change edit) {
    composition.transact(edit);
    ++origin.version;
    synchronous.close();
  }

  internal::Span include(const Graph& fragment);
  internal::Span include(const Model& model);
  internal::Span include(std::shared_ptr<Node> node) {
    return composition.include(std::move(node));
  }

  template <typename From, typename To>
  void connect(const From& from, const To& to, const GraphLinkOptions& link = {}) {
    change([&] {
      const internal::Span source = include(from);
      composition.connect(source, include(to), link);
    });
  }
};

} // namespace simaai::neat
