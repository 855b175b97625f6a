#include <fmt/core.h>
#include <set>

#include "pipeline/RunExport.h"
#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/graph/description.h"
#include "runtime/neat/src/graph/graph_state.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/run/mats.h"
#include "runtime/neat/src/run/run_core.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/bridge.h"

namespace simaai::neat {
namespace {

using internal::PushedAs;
using internal::RunCore;

internal::Blueprint blueprint_of(const Graph::State& graph, const RunOptions& options,
                                 RunMode mode) {
  return {graph.name, internal::Topology(graph.composition), graph.options, options, mode,
          graph.guard};
}

InputOptions first_input(const Graph::State& graph) {
  const internal::Topology topology(graph.composition);
  if (topology.inputs.empty()) {
    internal::fail(error_codes::kPipelineShape,
                   "the graph has a source and no input, so it takes no picture");
  }
  return topology.input_options(0);
}

void export_build(const Run& run, const RunOptions& options) {
  const RunAutoExportOptions& wish =
      options.run_export.path.empty() ? options.graph_run_export : options.run_export;
  std::string cause;
  if (!wish.path.empty() && !save_run_json(run, wish.path,
                                           {wish.label, wish.include_metrics, wish.include_power,
                                            wish.include_node_metrics, wish.include_plugin_metrics,
                                            wish.include_empty_node_metrics, wish.indent},
                                           &cause)) {
    internal::fail_plainly(error_codes::kIoOpen, "RunOptions::run_export: " + cause);
  }
}

/// Neat checks the shape of a connected graph before it has a report to throw.
internal::Blueprint blueprint_to_build(const Graph::State& graph, const RunOptions& options,
                                       RunMode mode) {
  try {
    return blueprint_of(graph, options, mode);
  } catch (const NeatError& error) {
    if (!graph.composition.linear()) {
      throw std::runtime_error(error.what());
    }
    throw;
  }
}

Run build_run(Graph& graph, Graph::State& state, const Sample* seed, PushedAs form,
              const RunOptions& options, RunMode mode = RunMode::Async) {
  state.last_pipeline = graph.describe_backend();
  try {
    const internal::ApiCall call;
    const internal::UnlockedCalls::Call unlocked(state.calls, Graph::State::claim("Graph::build"));
    internal::Blueprint blueprint = blueprint_to_build(state, options, mode);
    blueprint.seed_is_mat = form == PushedAs::Mats;
    Run run = RunCore::wrap(std::make_shared<RunCore>(std::move(blueprint), seed, form));
    export_build(run, options);
    return run;
  } catch (const NeatError& error) {
    throw with_graph(error, state.composition.vertices(), state.options);
  }
}

bool builds_alike(const RunOptions& a, const RunOptions& b) {
  const auto key = [](const RunOptions& run) {
    const RunAdvancedOptions& more = run.advanced;
    return std::tie(run.preset, run.queue_depth, run.overflow_policy, run.output_memory,
                    run.run_export.path, more.copy_input, more.max_input_bytes,
                    more.sync_num_buffers_override, more.prepare_output_cpu_visible);
  };
  return key(a) == key(b);
}

bool has_colour_order(mlasim::PixelFormat format) {
  return format == mlasim::PixelFormat::Rgb || format == mlasim::PixelFormat::Bgr;
}

Sample run_once(Graph& graph, Graph::State& state, Sample input, internal::PushedAs form,
                const RunOptions& options) {
  const internal::ApiCall call;
  const internal::UnlockedCalls::Call unlocked(state.calls, Graph::State::claim("Graph::run"));
  // A racing thread's call builds one of its own. After an error it is dropped, lest the next call
  // get this one's late result.
  Run run = std::move(state.synchronous);
  const std::vector<internal::Vertex>& vertices = state.composition.vertices();
  const Input* first = vertices.empty() ? nullptr : vertices.front().input();
  const mlasim::PixelFormat stated =
      first != nullptr ? mlasim::to_pixels(first->options().format.tag) : mlasim::PixelFormat::None;
  std::string kind = std::to_string(static_cast<int>(form));
  for (const mlasim::TensorDesc& tensor : internal::descs_of(input)) {
    // A picture in a Sample becomes a cv::Mat, which has whatever colour order is stated.
    const bool retagged = form == PushedAs::Samples && has_colour_order(stated) &&
                          has_colour_order(tensor.pixels) &&
                          !internal::has(internal::Change::SamplesKeepTheirStorage);
    if (stated != mlasim::PixelFormat::None && tensor.pixels != stated && !retagged) {
      internal::fail(error_codes::kInputShape,
                     fmt::format("Graph::run: the Input's format is {}, and it was given {}",
                                 name_of(stated), describe(tensor)));
    }
    kind += tensor.coding ? "" : describe(tensor);
  }
  if (!run || kind != state.synchronous_input ||
      !builds_alike(RunCore::of(run)->blueprint().run, options)) {
    run.close();
    run = build_run(graph, state, &input, form, options, RunMode::Sync);
    state.synchronous_input = kind;
  }
  Sample result =
      RunCore::of(run)->run(std::move(input), form, internal::input_timeout_ms(options));
  state.synchronous = std::move(run);
  return result;
}

void require_unique_elements(const internal::Topology& topology, const GraphReport& report) {
  std::set<std::string_view> seen;
  for (const NodeReport& node : report.nodes) {
    for (const std::string& element : node.elements) {
      if (topology.linear && !topology.vertices[node.index].is_endpoint() &&
          !seen.insert(element).second) {
        internal::fail(error_codes::kGraphElementName,
                       fmt::format("two elements are named '{}'; give one a name_suffix", element));
      }
    }
  }
}

GraphReport validate_graph(const Graph::State& graph, const ValidateOptions& options,
                           const cv::Mat* input) {
  GraphReport report = report_on(graph.composition.vertices(), graph.options);
  try {
    const internal::ApiCall call;
    internal::Blueprint blueprint = blueprint_of(graph, {}, RunMode::Async);
    blueprint.only_validates = true;
    internal::KnownInputs known = declared_inputs(blueprint.topology);
    if (input != nullptr) {
      const internal::TensorDescs descs =
          internal::descs_of(internal::sample_of_mat(*input, first_input(graph)));
      internal::check_limits(blueprint.topology.own_options(0), {}, descs, descs);
      known.front() = descs;
    }
    if (options.enforce_names) {
      require_unique_elements(blueprint.topology, report);
    }
    if (options.parse_launch && !plan_graph(blueprint, known)) {
      report.repro_note =
          "the stages depend on what is pushed or received, and are checked once that is known";
    }
  } catch (const NeatError& error) {
    report.error_code = error.report().error_code;
    report.repro_note = error.report().repro_note;
  } catch (const std::invalid_argument& error) {
    report.error_code = error_codes::kCaps;
    report.repro_note = error.what();
  }
  return report;
}

} // namespace

Sample Graph::State::run_stage(Graph& graph, const Sample& input) {
  RunOptions options;
  options.output_memory = OutputMemory::Owned;
  return run_once(graph, graph.state(), input, PushedAs::Staged, options);
}

Run Graph::build(const RunOptions& opt) {
  return build_run(*this, state(), nullptr, PushedAs::Tensors, opt);
}

Run Graph::build(const std::vector<cv::Mat>& inputs, const RunOptions& opt) {
  const Sample seed = internal::sample_of_mats(inputs, first_input(state()));
  return build_run(*this, state(), &seed,
                   internal::form_of_mats(internal::Topology(state().composition)), opt);
}

Run Graph::build(const TensorList& inputs, const RunOptions& opt) {
  const Sample seed = sample_from_tensors(inputs);
  return build_run(*this, state(), &seed, PushedAs::Tensors, opt);
}

Run Graph::build(const Sample& inputs, const RunOptions& opt) {
  return build_run(*this, state(), &inputs, PushedAs::Samples, opt);
}

TensorList Graph::run(const std::vector<cv::Mat>& inputs, const RunOptions& opt) {
  Sample images = internal::sample_of_mats(inputs, first_input(state()));
  const PushedAs form = internal::form_of_mats(internal::Topology(state().composition));
  return tensors_from_sample(run_once(*this, state(), std::move(images), form, opt));
}

TensorList Graph::run(const TensorList& inputs, const RunOptions& opt) {
  return tensors_from_sample(
      run_once(*this, state(), sample_from_tensors(inputs), PushedAs::Tensors, opt));
}

Sample Graph::run(const Sample& inputs, const RunOptions& opt) {
  return run_once(*this, state(), inputs, PushedAs::Samples, opt);
}

void Graph::run() {
  if (!state().tensor_callback || !internal::Topology(state().composition).inputs.empty()) {
    internal::fail(error_codes::kPipelineShape,
                   "Graph::run() needs a graph that begins at a source, and set_tensor_callback()");
  }
  Run run = build();
  for (std::optional<Sample> sample = run.pull(-1);
       sample && state().tensor_callback(require_single_tensor(*sample, "Graph::run"));
       sample = run.pull(-1)) {
    sample.reset();
  }
}

GraphReport Graph::validate(const ValidateOptions& opt) const {
  return validate_graph(state(), opt, nullptr);
}

GraphReport Graph::validate(const ValidateOptions& opt, const cv::Mat& input) const {
  return validate_graph(state(), opt, &input);
}

} // namespace simaai::neat
