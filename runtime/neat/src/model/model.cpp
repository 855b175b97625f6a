// Making graphs of a model, and running them.
#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <unistd.h>

#include "nodes/groups/ModelGroups.h"
#include "pipeline/Graph.h"
#include "runtime/neat/src/graph/graph_state.h"
#include "runtime/neat/src/nodes/model_plan.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/unlocked_calls.h"

namespace simaai::neat {

using namespace internal;

struct Model::Impl {
  std::shared_ptr<const ModelPlan> plan;

  std::mutex run_lock; ///< Neat's Model::run holds one throughout, so its callers take turns.
  internal::UnlockedCalls stage_calls;
  std::multimap<std::string, Graph> idle_graphs;

  Runner runner; ///< Of Model::run, which builds it for its first input.

  template <typename Input> auto run(Model& model, const Input& input, int timeout_ms) {
    const std::lock_guard turn(run_lock);
    if (!runner) {
      runner = model.build(input);
    }
    try {
      return runner.run(input, timeout_ms);
    } catch (const NeatError&) {
      if (has(Change::ModelRunRebuilds)) {
        runner.close();
      }
      throw;
    }
  }
};

namespace {

Graph graph_of(const std::shared_ptr<const ModelPlan>& plan, Model::Stage stage,
               const Model::RouteOptions& route, InputOptions input = {}) {
  if (route.expose_all_outputs && plan->post.empty() && raw_outputs(*plan).size() > 1) {
    refuse("expose_all_outputs (an endpoint for each of the MLA's buffers)");
  }
  Graph graph;
  if (route.include_input) {
    input.buffer_name = route.buffer_name;
    graph.add(nodes::Input(std::move(input)));
  }
  for (std::shared_ptr<Node>& node : stage_nodes(*plan, stage, route)) {
    graph.add(std::move(node));
  }
  if (route.include_output) {
    graph.add(nodes::Output());
  }
  if (stage == Model::Stage::Full) {
    const mlasim::Manifest& manifest = plan->model->manifest;
    std::vector<std::string> inputs;
    inputs.reserve(manifest.inputs.size());
    for (const auto& port : manifest.inputs) {
      inputs.push_back(port.desc.name);
    }
    // Neat names the output after the folder in which this process has unpacked the archive.
    const std::string output = fmt::format("proc_{}_{}", ::getpid(), manifest.name);
    Graph::State::of(graph).composition.name_model_ends(
        std::move(inputs), route.buffer_name.empty() ? output : route.buffer_name);
  }
  return graph;
}

/// A runner's Input. Every cv::Mat is taken to have its format, which is BGR if it has none.
InputOptions input_of(const ModelPlan& plan, mlasim::PixelFormat pixels, mlasim::PictureSize seed) {
  InputOptions input;
  if (plan.picture && pixels != mlasim::PixelFormat::None) {
    input.format = std::string(mlasim::name_of(pixels));
  }
  if (const PreprocessOptions& asked = plan.options.preprocess;
      plan.picture && !has(Change::SizeChangesAtOnce)) {
    input.max_width =
        asked.input_max_width > 0 ? asked.input_max_width : static_cast<int>(seed.width);
    input.max_height =
        asked.input_max_height > 0 ? asked.input_max_height : static_cast<int>(seed.height);
  }
  return input;
}

InputOptions input_for(const ModelPlan& plan) {
  return input_of(plan, plan.inputs().front().pixels, {});
}

InputOptions input_for(const ModelPlan& plan, const Sample& seed) {
  const Tensor* first = first_tensor(seed);
  const TensorDesc desc = first != nullptr ? mlasim::desc_of(*first) : TensorDesc{};
  // A Model checks this before it builds, and so gives another error than a Graph does.
  if (plan.picture && first != nullptr && desc.pixels == mlasim::PixelFormat::None) {
    fail(error_codes::kInputShape,
         "the model takes a UINT8 picture with semantic.image set, but got " + describe(desc));
  }
  return desc.pixels != mlasim::PixelFormat::None ? input_of(plan, desc.pixels, size_of(desc))
                                                  : InputOptions{};
}

InputOptions input_for(const ModelPlan& plan, const TensorList& seed) {
  return input_for(plan, sample_from_tensors(seed));
}

InputOptions input_for(const ModelPlan& plan, const std::vector<cv::Mat>& seed) {
  if (!plan.picture || seed.empty()) {
    return {.payload_type = PayloadType::Tensor};
  }
  const cv::Mat& first = seed.front();
  mlasim::PixelFormat pixels = plan.picture->format;
  if (pixels == mlasim::PixelFormat::None && !has(Change::InputTakesModelsFormat)) {
    pixels = first.channels() == 1 ? mlasim::PixelFormat::Gray8 : mlasim::PixelFormat::Bgr;
  }
  return input_of(plan, pixels, {first.cols, first.rows});
}

template <typename... Seed>
Model::Runner runner_of(const std::shared_ptr<const ModelPlan>& plan, Model::RouteOptions route,
                        RunOptions options, const Seed&... seed) {
  route.include_input = route.include_output = true;
  if (options.output_memory == OutputMemory::Auto && plan->pre.empty() && plan->post.empty()) {
    options.output_memory = OutputMemory::Owned; // As Neat does for a route of the MLA alone.
  }
  return Model::Runner(
      graph_of(plan, Model::Stage::Full, route, input_for(*plan, seed...)).build(seed..., options));
}

/// What Neat 0.4 builds for when it is given no sample: the largest input, in CPU memory.
TensorList placeholders_for(const ModelPlan& plan) {
  TensorList tensors;
  for (TensorDesc desc : plan.inputs()) {
    if (desc.shape.size() == 4 && desc.shape.front() == 1) {
      desc.shape.erase(desc.shape.begin());
    }
    tensors.push_back(mlasim::tensor_like(desc));
    tensors.back().storage = make_cpu_owned_storage(desc.bytes());
  }
  return tensors;
}

Model model_for(const std::string& path, const nodes::groups::InferOptions& given) {
  const nodes::groups::InferOptions usual;
  if (!given.preproc_next_cpu.empty() || given.num_buffers_cvu != usual.num_buffers_cvu ||
      given.num_buffers_mla != usual.num_buffers_mla || given.queue_max_buffers != 0 ||
      given.queue_max_time_ns >= 0 || !given.queue_leaky.empty() || given.sync_mode) {
    refuse("InferOptions' control of queues and buffers (use Model::Options)");
  }
  Model::Options options;
  NormalizeSpec& normalize = options.preprocess.normalize;
  options.preprocess.color_convert.input_format = given.input_format;
  options.upstream_name = given.upstream_name.empty() ? options.upstream_name : given.upstream_name;
  normalize.mean = given.mean.empty() ? normalize.mean : three_of("mean", given.mean);
  normalize.stddev = given.stddev.empty() ? normalize.stddev : three_of("stddev", given.stddev);
  normalize.enable = given.normalize || !given.mean.empty() || !given.stddev.empty()
                         ? AutoFlag::On
                         : AutoFlag::Off;
  return Model(path, options);
}

} // namespace

const std::shared_ptr<const ModelPlan>& ModelAccess::plan(const Model& model) {
  if (!model.impl_) {
    fail(error_codes::kPipelineShape, "this Model has been moved from");
  }
  return model.impl_->plan;
}

Sample ModelAccess::run_cached(const Model& model, const std::string& key,
                               const std::function<Graph()>& make, const Sample& input) {
  (void)plan(model);
  // Neat keeps one Run for each stage of a model and shape of input, and calls it with no lock.
  std::string run_key = key;
  for (const Tensor& tensor : tensors_from_sample(input)) {
    run_key += fmt::format(" {}", fmt::join(tensor.shape, ","));
  }
  const ApiCall call;
  const UnlockedCalls::Call unlocked(
      model.impl_->stage_calls,
      {"a function of stages::", UnlockedCalls::Claim::Extent::Part,
       "These functions share a Run, so threads may get each other's results. Hold a mutex round "
       "the calls, or use Model::run, which takes a lock.",
       std::hash<std::string>{}(run_key)});
  std::multimap<std::string, Graph>& idle = model.impl_->idle_graphs;
  auto kept = idle.extract(key);
  Graph graph = kept ? std::move(kept.mapped()) : make();
  Sample result = Graph::State::run_stage(graph, input);
  idle.emplace(key, std::move(graph));
  return result;
}

Model::Model(const std::string& model_path) : Model(model_path, Options{}) {}

Model::Model(const std::string& model_path, const Options& opt) : impl_(std::make_unique<Impl>()) {
  impl_->plan = plan_model(model_path, opt);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model::RouteOptions Model::default_route_options() { return {}; }

Graph Model::preprocess() const { return fragment(Stage::Preprocess); }
Graph Model::inference() const { return fragment(Stage::Inference); }
Graph Model::postprocess() const { return fragment(Stage::Postprocess); }
Graph Model::graph() const { return fragment(Stage::Full); }
Graph Model::fragment(Stage stage) const { return graph_of(ModelAccess::plan(*this), stage, {}); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): Neat's signature.
Graph Model::graph(RouteOptions opt) const {
  return graph_of(ModelAccess::plan(*this), Stage::Full, opt);
}

Model::Runner Model::build() { return build(RunOptions{}); }
Model::Runner Model::build(const RunOptions& run_opt) { return build(RouteOptions{}, run_opt); }

Model::Runner Model::build(const RouteOptions& opt, const RunOptions& run_opt) {
  const auto& plan = ModelAccess::plan(*this);
  if (has(Change::PlaceholderBuild)) {
    return runner_of(plan, opt, run_opt);
  }
  try {
    return runner_of(plan, opt, run_opt, placeholders_for(*plan));
  } catch (const NeatError& error) {
    if (error.report().error_code != error_codes::kRuntimePull) {
      throw;
    }
    fail(error_codes::kRuntimePull,
         "Model::build() with no sample fails in Neat 0.4, which tries a tensor in CPU memory and "
         "then refuses it. Give build() an input like those that will be pushed");
  }
}

Model::Runner Model::build(const TensorList& inputs, const RouteOptions& opt,
                           const RunOptions& run_opt) {
  return runner_of(ModelAccess::plan(*this), opt, run_opt, inputs);
}

Model::Runner Model::build(const Sample& inputs, const RouteOptions& opt,
                           const RunOptions& run_opt) {
  return runner_of(ModelAccess::plan(*this), opt, run_opt, inputs);
}

Model::Runner Model::build(const std::vector<cv::Mat>& inputs, const RouteOptions& opt,
                           const RunOptions& run_opt) {
  // Unlike a Graph, a Model takes a cropped picture as its sample.
  const bool cropped =
      inputs.size() == 1 && inputs.front().depth() == CV_8U && !inputs.front().isContinuous();
  return runner_of(ModelAccess::plan(*this), opt, run_opt,
                   cropped ? std::vector{inputs.front().clone()} : inputs);
}

TensorList Model::run(const TensorList& inputs, int timeout_ms) {
  (void)ModelAccess::plan(*this);
  return impl_->run(*this, inputs, timeout_ms);
}

Sample Model::run(const Sample& inputs, int timeout_ms) {
  (void)ModelAccess::plan(*this);
  return impl_->run(*this, inputs, timeout_ms);
}

TensorList Model::run(const std::vector<cv::Mat>& inputs, int timeout_ms) {
  (void)ModelAccess::plan(*this);
  return impl_->run(*this, inputs, timeout_ms);
}

ExecutionPlan Model::refuse_execution_plan() { refuse("Model::execution_plan"); }

std::string ExecutionPlan::to_json() const { refuse("ExecutionPlan::to_json"); }

template <typename Input> bool Model::Runner::try_any(const Input& inputs) {
  note_later_name("Model::Runner::try_push");
  return run_.try_push(inputs);
}

bool Model::Runner::try_push(const std::vector<cv::Mat>& inputs) { return try_any(inputs); }
bool Model::Runner::try_push(const TensorList& inputs) { return try_any(inputs); }
bool Model::Runner::try_push(const Sample& inputs) { return try_any(inputs); }

bool Model::Runner::push(const std::vector<cv::Mat>& inputs) { return run_.push(inputs); }
bool Model::Runner::push(const TensorList& inputs) { return run_.push(inputs); }
bool Model::Runner::push(const Sample& inputs) { return run_.push(inputs); }

Sample Model::Runner::pull(int timeout_ms) { return run_.pull(timeout_ms).value_or(Sample{}); }

TensorList Model::Runner::run(const std::vector<cv::Mat>& inputs, int timeout_ms) {
  return run_.run(inputs, timeout_ms);
}

TensorList Model::Runner::run(const TensorList& inputs, int timeout_ms) {
  return run_.run(inputs, timeout_ms);
}

Sample Model::Runner::run(const Sample& inputs, int timeout_ms) {
  return run_.run(inputs, timeout_ms);
}

MeasureScope Model::Runner::start_measurement(const MeasureOptions& opt) {
  return run_.start_measurement(opt);
}

MeasureScope Model::Runner::start_measurement(bool include_plugin_latency) {
  return run_.start_measurement(include_plugin_latency);
}

void Model::Runner::close() { run_.close(); }
void Model::Runner::close_input() { run_.close_input(); }

namespace nodes::groups {

Graph preprocessing(const std::string& tar_gz, const InferOptions& opt) {
  return model_for(tar_gz, opt).preprocess();
}

Graph infer(const std::string& tar_gz, const InferOptions& opt) {
  return model_for(tar_gz, opt).inference();
}

Graph simple_infer(const std::string& tar_gz) { return Model(tar_gz).inference(); }
Graph postprocessing(const std::string& tar_gz) { return Model(tar_gz).postprocess(); }
Graph Preprocess(const Model& model) { return model.preprocess(); }
Graph MLA(const Model& model) { return model.inference(); }
Graph Infer(const Model& model) { return model.inference(); }
Graph Postprocess(const Model& model) { return model.postprocess(); }

} // namespace nodes::groups
} // namespace simaai::neat
