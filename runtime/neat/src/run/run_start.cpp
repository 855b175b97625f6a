// How a Run starts: its plan, its pipeline and its trial frame.
#include <algorithm>
#include <cstdio>

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/graph/description.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/run/run_core.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/bridge.h"
#include "runtime/neat/src/tensor/device_storage.h"

namespace simaai::neat::internal {
namespace {

void warn_of_idle_options(const Blueprint& blueprint) {
  if (blueprint.run.power_monitor.enabled) {
    warn_no_effect("RunOptions::power_monitor", "power is not modelled");
  }
}

/// Neat builds these graphs' pipelines only when their first frames come.
bool ignores_seed(const Topology& graph, PushedAs form) {
  return graph.feeds_junction(0) || (!graph.chain && graph.linear && form == PushedAs::Mats);
}

void require_well_formed(const Sample& seed, const Topology& graph, PushedAs form) {
  const bool packed = form == PushedAs::Staged || graph.feeds_junction(0) ||
                      (form == PushedAs::Mats && !graph.linear && graph.wants_device_memory(0));
  if (const std::optional<Misfit> flaw = packed ? std::nullopt : flaw_in(seed)) {
    if (graph.linear) {
      throw std::invalid_argument("Graph::build: " + flaw->report().repro_note);
    }
    flaw->fail_build(false);
  }
}

enum class TrialEnd { None, Output, Branch };

/// Where a build's trial frame would end. Neat sends none through an encoder or to a sender.
TrialEnd trial_end(const Plan& plan, const Topology& graph) {
  const mlasim::PipelineSpec& spec = plan.spec;
  bool has_job = false;
  bool direct = true;
  for (mlasim::NodeIndex node = plan.inputs.front().node;;) {
    const auto& role = spec.nodes[node].role;
    const auto leaving = std::ranges::count(spec.links, node, &mlasim::LinkSpec::from);
    const auto* job = std::get_if<mlasim::JobSpec>(&role);
    if (std::ranges::count(spec.links, node, &mlasim::LinkSpec::to) > 1 ||
        std::holds_alternative<mlasim::SinkSpec>(role) ||
        (job != nullptr && job->program->unit == mlasim::Unit::Encoder)) {
      return TrialEnd::None;
    }
    has_job |= job != nullptr;
    if (leaving != 1) {
      // A linear graph with names and no job is built from those names, with no trial.
      const bool tried = has_job || (direct && (graph.chain || !graph.linear));
      return !tried ? TrialEnd::None : leaving == 0 ? TrialEnd::Output : TrialEnd::Branch;
    }
    direct &= node == plan.inputs.front().node;
    node = std::ranges::find(spec.links, node, &mlasim::LinkSpec::from)->to;
  }
}

} // namespace

RunCore::RunCore(Blueprint blueprint, const Sample* seed, PushedAs form)
    : process_(mlasim::this_process()), blueprint_(std::move(blueprint)),
      known_(declared_inputs(blueprint_.topology)), inputs_(known_.size()),
      meter_(std::make_shared<Meter>(process_.driver())) {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    inputs_[input].options = blueprint_.topology.input_options(input);
  }
  warn_of_idle_options(blueprint_);
  try {
    plan_at_build(seed, form);
  } catch (const Misfit& misfit) {
    misfit.fail_build(blueprint_.topology.chain);
  }
  if (form != PushedAs::Staged) {
    blueprint_.topology.require_both_ends();
  }
  if (seed == nullptr && blueprint_.topology.chain && !inputs_.empty() &&
      !has(Change::SeedlessChain)) {
    throw std::runtime_error("Graph::build: in Neat 0.4 a chain needs a sample of its input. Give "
                             "build() one, or give the Input a name");
  }
  if (!plan_) {
    return;
  }
  try {
    start();
    if (seed != nullptr) {
      take_seed(*seed, form);
    }
  } catch (...) {
    stop();
    throw;
  }
}

void RunCore::plan_at_build(const Sample* seed, PushedAs form) {
  if (seed != nullptr) {
    const std::size_t input = input_named({});
    require_well_formed(*seed, blueprint_.topology, form);
    try {
      plan_with(input, *seed);
      keep_format_of_seed(form);
      return;
    } catch (const Misfit&) {
      if (!ignores_seed(blueprint_.topology, form)) {
        throw;
      }
    }
  }
  plan_ = plan_graph(blueprint_, known_);
}

/// A linear graph with names takes every later cv::Mat to have its sample's format.
void RunCore::keep_format_of_seed(PushedAs form) {
  const Topology& graph = blueprint_.topology;
  FormatSpec& format = inputs_.front().options.format;
  if (form == PushedAs::Mats && graph.linear && !graph.chain && format.empty() &&
      carries_pictures(0)) {
    format = std::string(name_of(known_.front()->front().pixels));
  }
}

void RunCore::plan_with(std::size_t input, const Sample& sample) {
  const auto attempt = [&](const Sample& frame) {
    KnownInputs known = known_;
    known[input] = descs_of(frame);
    plan_ = plan_graph(blueprint_, known);
    if (!plan_ || has_limits(blueprint_.topology, plan_->inputs[input], input)) {
      check_limits(blueprint_.topology.own_options(input), blueprint_.run, *known[input],
                   *known[input]);
    }
    known_ = std::move(known);
  };
  // A bundle is one frame if the graph can take it so, and otherwise a batch of frames.
  try {
    if (sample.size() <= 1) {
      attempt(sample);
    } else {
      attempt(flattened(sample));
    }
  } catch (const NeatError&) {
    plan_.reset();
    if (sample.size() <= 1) {
      throw;
    }
    attempt(sample.front());
  }
}

/// Gives each of a source's frames the sample that a push would have brought.
mlasim::PipelineSpec RunCore::spec_with_samples() const {
  mlasim::PipelineSpec spec = plan_->spec;
  for (mlasim::NodeIndex node = 0; node < spec.nodes.size(); ++node) {
    auto* source = std::get_if<mlasim::SourceSpec>(&spec.nodes[node].role);
    if (source == nullptr) {
      continue;
    }
    source->fill = [fill = std::move(source->fill), node,
                    duration = mlasim::from_seconds(1 / source->fps)](mlasim::Frame& frame) {
      const mlasim::Supply supply = fill(frame);
      const auto pushed = std::make_shared<Pushed>(Sample{.frame_id = frame.number,
                                                          .input_seq = frame.number,
                                                          .orig_input_seq = frame.number,
                                                          .pts_ns = frame.pts_ns,
                                                          .dts_ns = frame.dts_ns,
                                                          .duration_ns = duration.count()},
                                                   node, std::nullopt);
      frame.attachment = pushed;
      frame.processed = true;
      return supply;
    };
  }
  return spec;
}

void RunCore::start() {
  uses_device_ = plan_->has_jobs;
  if (plan_->has_model) {
    mlasim::charge_time(process_.start_times().build);
    if (stopped_) {
      return;
    }
  }
  try {
    pipeline_ =
        std::make_unique<mlasim::Pipeline>(mlasim::this_engine(), spec_with_samples(), caller());
  } catch (const mlasim::BuildError& refusal) {
    plan_.reset();
    throw error(refusal.fault);
  }
  if (plan_->verbose) {
    std::fputs(describe(*plan_).c_str(), stderr);
  }
  meter_->attach(*pipeline_, *plan_, blueprint_.topology);
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    inputs_[input].intake = std::make_unique<Intake>(blueprint_, *plan_, input, sequence_);
  }
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    for (auto& [sample, form] : std::exchange(inputs_[input].early, {})) {
      for (Sample& frame : frames_in(input, std::move(sample))) {
        push_frame(input, std::move(frame), form, true);
      }
    }
  }
  started_ = true;
  if (input_closed_) {
    close_inputs();
  }
  wake_waiters();
}

void RunCore::take_seed(const Sample& seed, PushedAs form) {
  const Topology& graph = blueprint_.topology;
  if (ignores_seed(graph, form)) {
    return;
  }
  inputs_.front().pipeline_built = true;
  Intake& intake = *inputs_.front().intake;
  intake.seed_with(known_.front().value_or(TensorDescs{}));
  if (!blueprint_.run.startup_preflight || plan_->outputs.empty() || codec_of(seed)) {
    return;
  }
  Sample frame = std::move(frames_in(0, seed).front());
  if (const auto refusal = intake.refusal_of(frame, form, true)) {
    throw error({error_codes::kRuntimePull, refusal->message});
  }
  const TrialEnd end = form == PushedAs::Staged ? TrialEnd::None : trial_end(*plan_, graph);
  if (end == TrialEnd::Branch) {
    push_frame(0, std::move(frame), form, true, true);
    await_running_jobs();
    if (const std::optional<mlasim::RunFault>& fault = pipeline_->fault()) {
      throw error(*fault);
    }
    meter_->restart();
    return;
  }
  if (end == TrialEnd::None || plan_->outputs.size() != 1) {
    return;
  }
  try {
    run(std::move(frame), form, input_timeout_ms(blueprint_.run), true);
  } catch (const NeatError&) {
    throw;
  } catch (const std::runtime_error& late) {
    throw error(
        {error_codes::kRuntimePull, std::string("the build's trial frame: ") + late.what()});
  }
  meter_->restart();
}

/// Returns whether it has kept the sample.
bool RunCore::push_early(std::size_t input, Sample& sample, PushedAs form, bool wait) {
  if (!plan_ && !known_[input]) {
    try {
      plan_with(input, sample);
    } catch (const Misfit& misfit) {
      last_fault_ = misfit.fault(true);
      stop();
      return false;
    }
    if (plan_) {
      try {
        start();
      } catch (const NeatError& failure) {
        last_fault_ = {failure.report().error_code, failure.report().repro_note};
        stop();
        throw;
      }
      return false;
    }
  }
  auto& early = inputs_[input].early;
  const int depth = blueprint_.run.queue_depth;
  if (plan_ || (depth > 0 && std::ssize(early) >= depth)) {
    wait_until_woken(wait || plan_ ? mlasim::kNever : mlasim::Duration{0});
    return false;
  }
  for (Tensor& tensor : tensors_in(sample)) {
    tensor = mlasim::in_device_memory(tensor) ? tensor : tensor.clone();
  }
  early.emplace_back(std::move(sample), form);
  return true;
}

} // namespace simaai::neat::internal
