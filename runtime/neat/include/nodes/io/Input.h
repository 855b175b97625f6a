#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builder/Node.h"
#include "builder/OutputSpec.h"
#include "pipeline/FormatSpec.h"
#include "pipeline/PayloadType.h"
#include "pipeline/TensorCore.h"

namespace simaai::neat {

struct PreprocessMetaTemplate {
  bool enabled = false;
  int target_width = 0;
  int target_height = 0;
  int scaled_width = 0;
  int scaled_height = 0;
  std::string resize_mode = "none";
  int pad_value = 0;
  std::string color_in;
  std::string color_out;
  std::vector<int> axis_perm;
  bool normalize = false;
  bool quantize = false;
  bool tessellate = false;
  bool roi_list_enabled = false;
  std::vector<PreprocessRoi> rois;
  int roi_input_batch_size = 0;
  int roi_source_width = 0;
  int roi_source_height = 0;
  int roi_source_stride_bytes = 0;
  int roi_pad_value = 0;
};

enum class InputMemoryPolicy { Auto = 0, Ev74, Dms0, SystemMemory };

/// A size of -1 is taken from what is pushed.
struct InputOptions {
  PayloadType payload_type = PayloadType::Auto;
  FormatSpec format;
  int width = -1;
  int height = -1;
  int depth = -1;
  int max_width = -1;
  int max_height = -1;
  int max_depth = -1;
  int fps_n = 0;
  int fps_d = 1;
  std::string caps_override;
  bool is_live = true;
  bool do_timestamp = true;
  bool block = true;
  int stream_type = 0;
  std::uint64_t max_bytes = 0;
  bool use_simaai_pool = true;
  int pool_min_buffers = 1;
  int pool_max_buffers = 2;
  InputMemoryPolicy memory_policy = InputMemoryPolicy::Auto;
  std::string buffer_name;
  std::optional<PreprocessMetaTemplate> preprocess_meta;
};

std::string resolve_input_media_type(const InputOptions& opt);

/// Where the program pushes. Inside a larger graph it is only a junction.
class Input final : public Node, public OutputSpecProvider {
public:
  explicit Input(InputOptions opt);
  explicit Input(std::string name, InputOptions opt = {});

  const InputOptions& options() const { return options_; }
  const std::string& endpoint_name() const noexcept { return name_; }
  std::string caps_string() const;

  std::string kind() const override { return "Input"; }
  std::string user_label() const override { return name_.empty() ? "mysrc" : name_; }
  InputRole input_role() const override { return InputRole::Push; }
  NodeCapsBehavior caps_behavior() const override { return NodeCapsBehavior::Static; }
  std::string buffer_name_hint(int node_index) const override;
  std::string backend_fragment(int node_index) const override;
  std::vector<std::string> element_names(int node_index) const override;
  OutputSpec output_spec(const OutputSpec& input) const override;

private:
  std::string name_;
  InputOptions options_;
};

namespace nodes {
std::shared_ptr<Node> Input(InputOptions opt = {});
std::shared_ptr<Node> Input(std::string name, InputOptions opt = {});
} // namespace nodes

} // namespace simaai::neat
