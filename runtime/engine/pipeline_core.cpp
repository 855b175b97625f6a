#include "runtime/engine/pipeline_core.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "runtime/engine/combine_stage.h"
#include "runtime/engine/diagnosis.h"
#include "runtime/engine/input_stage.h"
#include "runtime/engine/job_stage.h"
#include "runtime/engine/output_stage.h"

namespace mlasim {
namespace {

[[noreturn]] void refuse_shape(const PipelineSpec& spec, std::string_view cause) {
  throw BuildError(
      {"misconfig.pipeline_shape", fmt::format("pipeline '{}': {}", spec.name, cause)});
}

void check_shape(const PipelineSpec& spec) {
  std::vector<std::size_t> unvisited(spec.nodes.size());
  std::vector<std::vector<NodeIndex>> followers(spec.nodes.size());
  for (const LinkSpec& link : spec.links) {
    if (link.from >= spec.nodes.size() || link.to >= spec.nodes.size()) {
      refuse_shape(spec, "a link names a node that does not exist");
    }
    ++unvisited[link.to];
    followers[link.from].push_back(link.to);
  }
  std::vector<NodeIndex> order;
  for (NodeIndex index = 0; index < spec.nodes.size(); ++index) {
    const NodeSpec& node = spec.nodes[index];
    const bool is_input = std::holds_alternative<InputSpec>(node.role);
    if (is_input != (unvisited[index] == 0)) {
      refuse_shape(spec, fmt::format("'{}' {}", node.name,
                                     is_input ? "is an input, yet a link leads into it"
                                              : "has nothing leading into it"));
    }
    const bool is_output = std::holds_alternative<OutputSpec>(node.role);
    if (is_output != followers[index].empty()) {
      refuse_shape(spec,
                   fmt::format("'{}' {}", node.name,
                               is_output ? "is an output, yet a link leaves it" : "leads nowhere"));
    }
    if (is_input) {
      order.push_back(index);
    }
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const NodeIndex follower : followers[order[next]]) {
      if (--unvisited[follower] == 0) {
        order.push_back(follower);
      }
    }
  }
  if (order.size() != spec.nodes.size()) {
    refuse_shape(spec, "its links form a cycle");
  }
}

/// Running pipelines never share a name, so that their figures stay apart.
NameId claim_name(Driver& driver, const std::string& wanted) {
  const std::string base = wanted.empty() ? "graph" : wanted;
  NameId name = driver.names().intern(base);
  for (int copy = 2; !driver.runtime().pipeline_names.insert(name).second; ++copy) {
    name = driver.names().intern(fmt::format("{}#{}", base, copy));
  }
  return name;
}

} // namespace

Pipeline::Core::Core(Driver& chip, PipelineSpec plan, Caller builder)
    : driver(chip), clock(chip.clock()), events(chip.events()), spec(std::move(plan)),
      id(++chip.runtime().last_pipeline), built_at(builder.site) {
  const EngineScope scope(driver.runtime());
  check_shape(spec);
  name_ = claim_name(driver, spec.name);
  try {
    build();
  } catch (...) {
    driver.runtime().pipeline_names.erase(name_);
    throw;
  }
}

Pipeline::Core::~Core() {
  // Frames that the chip never finished still hold loans, whose return must advance nothing.
  ++depth_;
  links_.clear();
  for (const auto& stage : stages) {
    stage->awake = true;
  }
  stages.clear();
}

void Pipeline::Core::build() {
  const auto inputs = std::ranges::count_if(spec.nodes, [](const NodeSpec& node) {
    return std::holds_alternative<InputSpec>(node.role);
  });
  for (const NodeSpec& node : spec.nodes) {
    const NameId name = qualified(node.name);
    if (const auto* input = std::get_if<InputSpec>(&node.role)) {
      stages.push_back(std::make_unique<InputStage>(*this, name, *input, inputs == 1 ? name_ : name,
                                                    stages.size()));
    } else if (const auto* job = std::get_if<JobSpec>(&node.role)) {
      stages.push_back(std::make_unique<JobStage>(*this, name, *job, stages.size()));
    } else if (const auto* combine = std::get_if<CombineSpec>(&node.role)) {
      stages.push_back(std::make_unique<CombineStage>(*this, name, *combine));
    } else if (const auto* output = std::get_if<OutputSpec>(&node.role)) {
      stages.push_back(std::make_unique<OutputStage>(*this, name, *output));
    } else {
      stages.push_back(std::make_unique<RelayStage>(*this, name));
    }
  }
  for (const LinkSpec& plan : spec.links) {
    Stage& from = *stages[plan.from];
    Stage& to = *stages[plan.to];
    const NameId name = qualified(spec.nodes[plan.from].name + ">" + spec.nodes[plan.to].name);
    Link& link = links_.emplace_back(
        Link{FrameQueue(events, name, plan.queue), from, to, driver.names().intern(plan.stream)});
    link.place = to.incoming.size();
    from.outgoing.push_back(&link);
    to.incoming.push_back(&link);
  }
  for (const auto& stage : stages) {
    if (auto* job = dynamic_cast<JobStage*>(stage.get())) {
      job->extend_eager_invalidate();
    }
  }
}

NameId Pipeline::Core::qualified(const std::string& part) {
  return driver.names().intern(driver.names()[name_] + "/" + part);
}

void Pipeline::Core::advance() {
  while (awake_ != nullptr) {
    Stage& stage = *std::exchange(awake_, awake_->woken_before);
    stage.awake = false;
    stage.advance();
  }
  if (abandoned_ && expected_ == 0) {
    abandoned_ = false;
    audit();
    // From a timer: the callback that led here may belong to one of the stages.
    clock.at(clock.now(), [this] { driver.runtime().draining.extract(this); });
  }
}

void Pipeline::Core::drop(FramePtr frame, NameId place, FrameDropped::Cause cause) {
  --live_frames_;
  if (!frame->trial) {
    events.emit(FrameDropped{id, place, frame.get(), cause});
  }
}

void Pipeline::Core::drop_all(FrameQueue& queue) {
  while (!queue.empty()) {
    drop(queue.take(), queue.name(), ending());
  }
}

void Pipeline::Core::discard() {
  for (const auto& stage : stages) {
    stage->discard_incoming();
  }
  for (const auto& stage : stages) {
    stage->discard();
  }
}

void Pipeline::Core::stop() {
  if (!stopped) {
    const Entry entry(*this);
    stopped = true;
    driver.runtime().pipeline_names.erase(name_);
    discard();
  }
}

void Pipeline::Core::fail(RunFault cause) {
  if (running()) {
    fault = std::move(cause);
    discard();
  }
}

void Pipeline::Core::abandon(std::shared_ptr<Core> self) {
  self->stop();
  if (self->expected_ == 0 && self->depth_ == 0) {
    self->audit();
    return;
  }
  Core& core = *self;
  core.abandoned_ = true;
  core.driver.runtime().draining.emplace(&core, std::move(self));
}

void Pipeline::Core::visit_frames(
    const std::function<void(const Frame&, const Stage&, bool)>& visitor) const {
  for (const auto& stage : stages) {
    for (const Link* link : stage->incoming) {
      link->queue.visit([&](const Frame& frame) { visitor(frame, *stage, true); });
    }
    stage->visit_frames([&](const Frame& frame) { visitor(frame, *stage, false); });
  }
}

void Pipeline::Core::audit() const {
  std::int64_t found = 0;
  visit_frames([&](const Frame&, const Stage&, bool) { ++found; });
  if (found != live_frames_) {
    report_broken_invariant(
        *this, fmt::format("{} frames are neither delivered nor dropped, but it holds {}",
                           live_frames_, found));
  }
  audit_pools(*this);
}

} // namespace mlasim
