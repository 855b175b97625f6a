#pragma once

#include <memory>
#include <string>
#include <vector>

#include "builder/Node.h"

namespace simaai::neat {

/// What an Output does with several producers. None refuses them; RoundRobin interleaves them.
enum class CombinePolicy { None, ByFrame, ByPts, RoundRobin };

struct OutputOptions {
  int max_buffers = 4; ///< 0 is unbounded.
  bool drop = false;   ///< A full queue loses its oldest frame instead of blocking.
  bool sync = false;
  CombinePolicy combine_policy = CombinePolicy::None;

  static OutputOptions Latest() { return {1, true}; }
  static OutputOptions EveryFrame(int max_buffers = 30) { return {max_buffers}; }
  static OutputOptions Clocked(int max_buffers = 1) { return {max_buffers, true, true}; }
};

/// Where the program pulls. Inside a larger graph it is only a junction.
class Output final : public Node {
public:
  Output() = default;
  explicit Output(OutputOptions opt) : options_(opt) {}
  explicit Output(std::string name, OutputOptions opt = {});

  const OutputOptions& options() const { return options_; }
  const std::string& endpoint_name() const noexcept { return name_; }

  std::string kind() const override { return "Output"; }
  std::string user_label() const override { return name_; }
  NodeCapsBehavior caps_behavior() const override { return NodeCapsBehavior::Dynamic; }
  std::string backend_fragment(int node_index) const override;
  std::vector<std::string> element_names(int node_index) const override;

private:
  std::string name_;
  OutputOptions options_;
};

namespace nodes {
std::shared_ptr<Node> Output(OutputOptions opt = {});
std::shared_ptr<Node> Output(std::string name, OutputOptions opt = {});
} // namespace nodes

} // namespace simaai::neat
