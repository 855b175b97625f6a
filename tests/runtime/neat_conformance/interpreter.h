#pragma once

#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>
#include <thread>

#include "graphs/Fragments.h"
#include "model/Model.h"
#include "nodes/common/Queue.h"
#include "pipeline/NeatError.h"
#include "pipeline/TensorAdapters.h"
#include "step.h"

namespace conformance {

namespace neat = simaai::neat;

/// Carries out steps through Neat's public API alone, and says what each one showed.
class Interpreter {
public:
  /// The archive returns the 8x8x3 values that it is given, from 0 to 255.
  explicit Interpreter(std::string archive) : archive_(std::move(archive)) {}

  std::string perform(const Step& step) {
    std::string seen;
    try {
      seen = dispatch(step);
    } catch (const neat::NeatError& error) {
      seen = "NeatError " + error.report().error_code;
      explanation_ = error.report().repro_note;
    } catch (const std::invalid_argument& error) {
      seen = "invalid_argument";
      explanation_ = error.what();
    } catch (const std::runtime_error& error) {
      seen = "runtime_error";
      explanation_ = error.what();
    }
    // The runtime's threads come to rest, so that what is seen next depends on no race.
    rest(kSettleMs);
    return seen;
  }

  /// The text of the latest failure, which each runtime words in its own way.
  std::string take_explanation() { return std::exchange(explanation_, {}); }

private:
  static constexpr int kSettleMs = 70;
  static constexpr int kPatienceMs = 200;
  static constexpr int kFlood = 40;
  static constexpr std::int64_t kFirstId = 1'000'000'000;

  static void rest(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

  template <typename Items> static std::string joined(const Items& items, const char* between) {
    std::ostringstream text;
    const char* before = "";
    for (const auto& item : items) {
      text << std::exchange(before, between) << item;
    }
    return text.str();
  }

  /// The first three values, which are a frame's mark, and that plus 100 and plus 150.
  static std::vector<long> values_of(const neat::Tensor& tensor) {
    const std::vector<std::uint8_t> bytes = tensor.copy_payload_bytes();
    std::vector<long> values;
    for (std::size_t index = 0; index < 3; ++index) {
      float value = bytes.at(index);
      if (tensor.dtype == neat::TensorDType::Float32) {
        std::memcpy(&value, &bytes.at(index * sizeof value), sizeof value);
      }
      values.push_back(std::lround(value));
    }
    return values;
  }

  static std::string describe(const neat::TensorList& tensors) {
    std::vector<std::string> parts;
    for (const neat::Tensor& tensor : tensors) {
      parts.push_back(joined(tensor.shape, "x") + ":" + joined(values_of(tensor), ","));
    }
    return joined(parts, "+");
  }

  static std::string describe(const neat::Sample& sample) {
    std::ostringstream text;
    for (const neat::Sample& field : sample.fields) {
      text << '{' << field.stream_label << ' ' << describe(neat::tensors_from_sample(field)) << '}';
    }
    // A bundle takes the rest from whichever field comes first in a hash table.
    if (sample.fields.empty()) {
      text << describe(neat::tensors_from_sample(sample)) << " seq=" << sample.input_seq
           << " orig=" << sample.orig_input_seq << " stream=" << sample.stream_id
           << " port=" << sample.port_name;
    }
    // The runtime's own numbers count every frame of the process, and its stamps follow its clock.
    text << " id="
         << (sample.frame_id < 0          ? "-1"
             : sample.frame_id < kFirstId ? "counted"
                                          : std::to_string(sample.frame_id - kFirstId))
         << " pts=";
    return text.str() + (sample.pts_ns > 1000 ? "clock" : std::to_string(sample.pts_ns));
  }

  /// Calls `use` with the next frame, in the form that the step asks for.
  template <typename Use> std::string with_frame(const Step& step, Use use) {
    const int side = step.number("side", 8);
    const int mark = 2 * (++marks_ % 50); // The model's output has steps of 2.
    const int type =
        CV_MAKETYPE(step.has("float_mat") ? CV_32F : CV_8U, step.number("channels", 3));
    const cv::Mat whole(side, side + step.number("cropped", 0), type,
                        cv::Scalar(mark, mark + 100, mark + 150));
    const cv::Mat picture = whole.colRange(0, side);
    const auto count = static_cast<std::size_t>(step.number("count", 1));
    if (step.text("form") == "mat") {
      return use(std::vector<cv::Mat>(count, picture));
    }
    const auto memory = step.has("cpu") ? neat::TensorMemory::CPU : neat::TensorMemory::EV74;
    std::vector<std::int64_t> shape{side, side, 3};
    shape.insert(shape.begin(), step.has("batch") ? 1 : 0, 1);
    neat::Tensor tensor =
        step.text("data") == "floats"
            ? neat::Tensor::from_vector(std::vector<float>(picture.datastart, picture.dataend),
                                        shape, memory)
            : neat::Tensor::from_cv_mat(picture, neat::ImageSpec::PixelFormat::RGB, memory);
    if (step.has("view")) {
      tensor = neat::Tensor::from_cv_mat_view(picture, neat::ImageSpec::PixelFormat::RGB);
    }
    if (step.has("untagged")) {
      tensor.semantic.image.reset();
    }
    const neat::TensorList tensors(count, tensor);
    tensor = {};
    if (step.text("form") == "tensor") {
      return use(tensors);
    }
    neat::Sample sample = neat::sample_from_tensors(tensors);
    sample.frame_id = step.has("id") ? kFirstId + step.number("id", 0) : -1;
    sample.pts_ns = step.number("pts", -1);
    sample.input_seq = step.number("seq", -1);
    sample.stream_id = step.text("stream");
    return use(sample);
  }

  template <typename Result> std::string receive(const Step& step, Result result) {
    std::string seen = describe(result);
    if (step.has("hold")) {
      held_.push_back(std::make_shared<Result>(std::move(result)));
    }
    return seen;
  }

  std::string open_model(const Step& step) {
    neat::Model::Options options;
    neat::PreprocessOptions& pre = options.preprocess;
    if (step.has("pictures")) {
      pre.kind = neat::InputKind::Image;
      pre.enable = neat::AutoFlag::On;
    }
    pre.input_max_width = pre.input_max_height = step.number("max_side", 0);
    pre.color_convert.input_format =
        step.choice("format", {"auto", "rgb", "bgr"}, neat::PreprocessColorFormat::Auto);
    if (step.has("normalize")) {
      pre.normalize.enable = neat::AutoFlag::On;
      pre.normalize.stddev.fill(2.0F / 255); // Halves each pixel.
      pre.normalize.has_explicit_stats = true;
    }
    options.inference_terminal.mla_only = step.has("mla_only");
    model_.emplace(archive_, options);
    const neat::ResolvedPreprocessPlan plan = model_->resolved_preprocess_plan();
    return joined(model_->input_specs().at(0).shape, "x") +
           (plan.resolved_kind == neat::InputKind::Image ? " image " : " tensor ") +
           std::to_string(plan.meta_contract.required_fields.size());
  }

  std::string compose(const Step& step) {
    using neat::CombinePolicy;
    const std::string shape = step.text("shape");
    const CombinePolicy policy =
        step.choice("shape", {"none", "by_frame", "by_pts", "round_robin"}, CombinePolicy::None);
    if (shape == "branch" || policy != CombinePolicy::None) {
      graph_ = shape == "branch" ? neat::graphs::Branch("in", {"a", "b"})
                                 : neat::graphs::Combine({"a", "b"}, "out", policy);
      return "ok";
    }
    neat::InputOptions input;
    if (step.has("format")) {
      input.format = step.text("format");
    }
    input.max_width = input.max_height = step.number("max_side", -1);
    input.fps_n = step.number("fps", 0);
    input.block = !step.has("no_block");
    input.max_bytes = step.number("max_bytes", 0);
    input.pool_min_buffers = step.number("pool_min", input.pool_min_buffers);
    input.pool_max_buffers = step.number("pool_max", input.pool_max_buffers);
    neat::OutputOptions output;
    output.max_buffers = step.number("buffers", output.max_buffers);
    output.drop = step.has("drop");

    neat::Graph head;
    neat::Graph tail;
    neat::Graph& rest = shape == "linked" ? tail : head;
    head.add(shape == "chain" ? neat::nodes::Input(input) : neat::nodes::Input("in", input));
    if (step.has("queue")) {
      rest.add(neat::nodes::Queue());
    }
    if (step.has("model")) {
      rest.add(model_.value());
    }
    if (shape == "then_branch") {
      graph_.connect(head, neat::graphs::Branch("fork", {"a", "b"}));
      return "ok";
    }
    rest.add(shape == "chain" ? neat::nodes::Output(output) : neat::nodes::Output("out", output));
    if (shape == "linked") {
      graph_.connect(head, tail);
    } else {
      graph_ = std::move(head);
    }
    return "ok";
  }

  static neat::RunOptions run_options(const Step& step) {
    neat::RunOptions options;
    options.preset = step.choice("preset", {"realtime", "balanced", "reliable"}, options.preset);
    options.queue_depth = step.number("depth", options.queue_depth);
    options.overflow_policy =
        step.choice("overflow", {"block", "latest", "drop"}, options.overflow_policy);
    options.output_memory =
        step.choice("memory", {"auto", "zero_copy", "owned"}, options.output_memory);
    options.input_timeout_ms = step.number("timeout", options.input_timeout_ms);
    options.advanced.copy_input = step.has("copy_input");
    options.advanced.max_input_bytes = step.number("max_input", 0);
    return options;
  }

  std::string build(const Step& step) {
    const neat::RunOptions options = run_options(step);
    const auto seeded = [&](const auto&... seed) -> std::string {
      if (step.verb() == "runner") {
        runner_ = model_.value().build(seed..., neat::Model::RouteOptions{}, options);
        return "ok";
      }
      run_ = graph_.build(seed..., options);
      return "in=" + joined(run_->input_names(), ",") + " out=" + joined(run_->output_names(), ",");
    };
    return step.has("form") ? with_frame(step, seeded) : seeded();
  }

  std::string push(const Step& step, bool waits) {
    const std::string input = step.text("to");
    return with_frame(step, [&](const auto& frame) -> std::string {
      const bool accepted = runner_         ? runner_->push(frame)
                            : input.empty() ? (waits ? run_->push(frame) : run_->try_push(frame))
                            : waits         ? run_->push(input, frame)
                                            : run_->try_push(input, frame);
      return accepted ? "true" : "false";
    });
  }

  std::string flood(const Step& step) {
    int accepted = 0;
    for (int frame = 0; frame < kFlood; ++frame) {
      accepted += push(step, false) == "true" ? 1 : 0;
      rest(step.number("gap", 5));
    }
    return std::to_string(accepted);
  }

  /// Empty if `out` has the frame, and otherwise why not.
  std::string pull(const Step& step, neat::Sample& out) {
    const int ms = step.number("ms", kPatienceMs);
    if (runner_) {
      out = runner_->pull(ms);
      return out.empty() ? "nothing" : "";
    }
    neat::PullError error;
    const neat::PullStatus status = step.has("from")
                                        ? run_->pull(step.text("from"), ms, out, &error)
                                        : run_->pull(ms, out, &error);
    explanation_ = error.message;
    const std::string code = error.code.empty() ? "" : " " + error.code;
    return status == neat::PullStatus::Ok        ? ""
           : status == neat::PullStatus::Timeout ? "Timeout" + code
           : status == neat::PullStatus::Closed  ? "Closed" + code
                                                 : "Error" + code;
  }

  /// Each frame's mark, until a pull gives none.
  std::string drain(const Step& step) {
    for (std::string marks;; rest(5)) {
      neat::Sample sample;
      if (const std::string why = pull(step, sample); !why.empty()) {
        return marks + why;
      }
      marks += std::to_string(values_of(neat::tensors_from_sample(sample).at(0))[0]) + " ";
    }
  }

  std::string use_run(const Step& step) {
    const std::string& verb = step.verb();
    if (verb == "push") {
      return push(step, !step.has("try"));
    }
    if (verb == "flood") {
      return flood(step);
    }
    if (verb == "drain") {
      return drain(step);
    }
    if (verb == "pull") {
      neat::Sample sample;
      const std::string why = pull(step, sample);
      return why.empty() ? receive(step, std::move(sample)) : why;
    }
    if (verb == "run") {
      return with_frame(step, [&](const auto& frame) {
        return receive(step,
                       runner_ ? runner_->run(frame, kPatienceMs) : run_->run(frame, kPatienceMs));
      });
    }
    if (verb == "state") {
      return std::string(run_.value().running() ? "running" : "ended") +
             (run_->can_push() ? " can_push" : "") + (run_->can_pull() ? " can_pull" : "") +
             (run_->last_error().empty() ? "" : " error");
    }
    if (verb == "close_input") {
      runner_ ? runner_->close_input() : run_->close_input();
    } else if (verb == "close") {
      runner_ ? runner_->close() : run_->close();
    } else if (verb == "stop") {
      run_.value().stop();
    } else {
      throw std::logic_error("there is no step called " + verb);
    }
    return "ok";
  }

  std::string dispatch(const Step& step) {
    const std::string& verb = step.verb();
    if (verb == "model") {
      return open_model(step);
    }
    if (verb == "graph") {
      return compose(step);
    }
    if (verb == "build" || verb == "runner") {
      return build(step);
    }
    if (verb == "model_run" || verb == "graph_run") {
      return with_frame(step, [&](const auto& frame) {
        return receive(step, verb == "model_run" ? model_.value().run(frame, kPatienceMs)
                                                 : graph_.run(frame, run_options(step)));
      });
    }
    if (verb == "sleep") {
      rest(step.number("ms", 0));
    } else if (verb == "release") {
      held_.clear();
    } else {
      return run_ || runner_ ? use_run(step) : "unbuilt";
    }
    return "ok";
  }

  std::string archive_;
  std::optional<neat::Model> model_;
  neat::Graph graph_;
  std::optional<neat::Run> run_;
  std::optional<neat::Model::Runner> runner_;
  std::vector<std::shared_ptr<void>> held_;
  std::string explanation_;
  int marks_ = 0;
};

} // namespace conformance
