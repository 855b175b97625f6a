#include "runtime/neat/src/run/run_core.h"

#include <algorithm>
#include <fmt/core.h>

#include "runtime/neat/src/blocking.h"
#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/graph/description.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/run/delivery.h"
#include "runtime/neat/src/sdk.h"
#include "runtime/neat/src/tensor/bridge.h"

namespace simaai::neat::internal {
namespace {

using mlasim::PushResult;
using Status = mlasim::PullResult::Status;

/// Assumed. It only keeps a job that hangs from hanging stop() too.
constexpr mlasim::Duration kLongestStop = std::chrono::seconds(1);

mlasim::Duration span_of(int timeout_ms) {
  return timeout_ms < 0 ? mlasim::kNever : std::chrono::milliseconds(timeout_ms);
}

std::size_t find_endpoint(const std::vector<Endpoint>& endpoints, RunCore::Name name,
                          const char* side) {
  const auto found =
      name ? std::ranges::find(endpoints, *name, &Endpoint::name) : endpoints.begin();
  if (name ? found == endpoints.end() || !found->named : endpoints.size() != 1) {
    fail_plainly(
        error_codes::kRuntimePull,
        fmt::format("the graph has no {}. Available {}s: {}",
                    name ? fmt::format("{} '{}'", side, *name)
                         : fmt::format("unambiguous default {}, so the call must name one", side),
                    side, listed(given_names(endpoints))));
  }
  return found - endpoints.begin();
}

} // namespace

RunCore::~RunCore() { stop(); }

Run RunCore::wrap(std::shared_ptr<RunCore> core) {
  Run run;
  run.core_ = std::move(core);
  return run;
}

/// Sources go on.
void RunCore::close_inputs() {
  if (!plan_->has_sources) {
    pipeline_->close_input(std::nullopt, caller());
    return;
  }
  for (const PlannedInput& input : plan_->inputs) {
    pipeline_->close_input(input.node, caller());
  }
}

std::size_t RunCore::input_named(Name name) const {
  return find_endpoint(blueprint_.topology.inputs, name, "input");
}

std::size_t RunCore::output_named(Name name) const {
  return find_endpoint(blueprint_.topology.outputs, name, "output");
}

/// Unwinding the stack costs more than the rest of a call, and only device memory leads to
/// findings.
mlasim::Caller RunCore::caller() const {
  return {process_.current_thread(), uses_device_ ? calls_.site() : 0};
}

void RunCore::wait_until_woken(mlasim::Duration timeout) {
  mlasim::Parking parking{[] {
    return std::vector<mlasim::Finding::Note>{
        {"for a graph that starts once each of its inputs has had a push"}};
  }};
  mlasim::Clock& clock = process_.driver().clock();
  // A poll, too, must take time, or a loop of them would never let the pusher wake.
  const mlasim::Time deadline = mlasim::later_by(
      clock.now(), std::max<mlasim::Duration>(timeout, std::chrono::microseconds(10)));
  const mlasim::Clock::TimerId timer = deadline == mlasim::kNever ? 0 : clock.at(deadline, [&] {
    std::erase(waiters_, &parking);
    process_.release(parking);
  });
  waiters_.push_back(&parking);
  process_.park(parking);
  if (timer != 0) {
    clock.cancel(timer);
  }
}

void RunCore::wake_waiters() {
  for (mlasim::Parking* parking : std::exchange(waiters_, {})) {
    process_.release(*parking);
  }
}

std::vector<Sample> RunCore::frames_in(std::size_t input, Sample sample) const {
  const Intake& intake = *inputs_[input].intake;
  if (sample.kind == SampleKind::Bundle && !sample.fields.empty() && !intake.takes_whole(sample)) {
    for (Sample& field : sample.fields) {
      field = field.kind == SampleKind::Bundle ? flattened(field) : std::move(field);
    }
    return std::move(sample.fields);
  }
  std::vector<Sample> frames;
  frames.push_back(sample.fields.empty() ? std::move(sample) : flattened(sample));
  return frames;
}

void RunCore::note_push(std::size_t input) {
  const Topology& graph = blueprint_.topology;
  if (!stopped_) {
    inputs_[input].pipeline_built = true;
  } else if (!inputs_[input].pipeline_built && !graph.chain && !graph.feeds_junction(input)) {
    fail_hand_over("a frame was pushed after stop(), to a graph that had not yet had one");
  }
}

bool RunCore::push(std::size_t input, Sample sample, PushedAs form, bool wait) {
  if (sample.size() == 0) {
    fail_plainly(error_codes::kRuntimePull, "Run::push: the sample is empty");
  }
  note_push(input);
  if (!started_ && !input_closed_ && push_early(input, sample, form, wait)) {
    return true;
  }
  if (!started_) {
    return false;
  }
  if (sample.kind != SampleKind::Bundle) {
    return push_frame(input, std::move(sample), form, wait) == PushResult::Accepted;
  }
  return std::ranges::all_of(frames_in(input, std::move(sample)), [&](const Sample& frame) {
    return push_frame(input, frame, form, wait) == PushResult::Accepted;
  });
}

PushResult RunCore::push_frame(std::size_t input, Sample sample, PushedAs form, bool wait,
                               bool trial) {
  const mlasim::Time began = process_.driver().clock().now();
  uses_device_ = uses_device_ || std::ranges::any_of(tensors_in(sample), mlasim::in_device_memory);
  const mlasim::PushRequest request{plan_->inputs[input].node, wait, mlasim::kNever, caller()};
  Intake& intake = *inputs_[input].intake;
  const std::uint64_t place = intake.pushes();
  const std::uint64_t renegotiations = intake.renegotiations();
  mlasim::Frame frame = intake.frame_of(std::move(sample), form, trial, request.caller.site);
  const bool open = !input_closed_ && !pipeline_->fault();
  input_failed_ |= open && frame.failure;
  if (open && (wait || has_room(input)) && intake.loses(frame)) {
    report_loss(frame);
    return PushResult::Accepted;
  }

  struct {
    mlasim::Parking parking;
    PushResult result = PushResult::Closed;
  } call;
  call.parking.explain = [&] { return pipeline_->explain_wait(request.input); };
  pipeline_->push(request, std::move(frame), [this, &call](PushResult result) {
    call.result = result;
    process_.release(call.parking);
  });
  process_.park(call.parking);

  if (intake.fails_set_up()) {
    call.result = PushResult::Failed;
  }
  const bool accepted = call.result == PushResult::Accepted;
  if (!accepted) {
    intake.refused(place);
  }
  meter_->pushed(began, accepted, intake.renegotiations() != renegotiations);
  return call.result == PushResult::Failed && swallows(input, wait) ? PushResult::Accepted
                                                                    : call.result;
}

const mlasim::QueueSpec& RunCore::queue_of(std::size_t input) const {
  return std::get<mlasim::InputSpec>(plan_->spec.nodes[plan_->inputs[input].node].role).queue;
}

/// 0 if the graph has several inputs, whose frames are counted together.
std::uint64_t RunCore::frames_queued() const {
  const mlasim::PipelineCounters& frames = pipeline_->counters();
  const std::uint64_t gone = frames.inputs_pushed + frames.inputs_dropped;
  return inputs_.size() == 1 && frames.inputs_enqueued > gone ? frames.inputs_enqueued - gone : 0;
}

bool RunCore::has_room(std::size_t input) const {
  const mlasim::QueueSpec& queue = queue_of(input);
  return queue.capacity == 0 || queue.overflow == mlasim::Overflow::KeepLatest ||
         frames_queued() < queue.capacity;
}

/// In a graph that is no chain, a thread hands each pushed frame to its pipeline. Neat takes it for
/// an error if stop() makes that fail.
void RunCore::fail_hand_over(const char* cause) {
  if (!(pipeline_ && pipeline_->fault()) && !last_fault_) {
    last_fault_ = {error_codes::kRuntimeElementFailed, cause};
  }
}

void RunCore::report_loss(const mlasim::Frame& frame) {
  const mlasim::TensorDesc& picture = *frame.tensors.front().desc;
  const mlasim::PictureSize size = size_of(picture);
  warn("frame-lost",
       fmt::format("a picture of {} is lost: Neat 0.4 drops the first one of a new size, so a call "
                   "that waits for its result times out",
                   describe(size)),
       "Give every picture one size, or build with RunPreset::Realtime.");
  if (blueprint_.run.on_input_drop) {
    tell_of_drop({.kind = SampleKind::TensorSet,
                  .media_type = "video/x-raw",
                  .format = std::string(name_of(picture.pixels)),
                  .width = static_cast<int>(size.width),
                  .height = static_cast<int>(size.height),
                  .reason = "pending_regime_overwrite"});
  }
  mlasim::charge_work({.calls = 1});
}

/// Neat calls the program on the Run's input thread, so an exception ends the Run and never reaches
/// the push.
void RunCore::tell_of_drop(const InputDropInfo& drop) {
  call_afterwards([callback = blueprint_.run.on_input_drop, drop, owner = weak_from_this()] {
    try {
      callback(drop);
    } catch (const std::exception& error) {
      mlasim::RunFault cause{error_codes::kRuntimePull, error.what()};
      const ApiCall call;
      if (const std::shared_ptr<RunCore> run = owner.lock()) {
        run->last_fault_ = std::move(cause);
        run->stop();
      }
    }
  });
}

/// The watchdog stops only the reading end of a chain, so pushes succeed until the queues are full.
bool RunCore::swallows(std::size_t input, bool wait) {
  constexpr std::uint32_t kInPipeline = 10;
  if (!blueprint_.topology.chain || input_closed_ ||
      pipeline_->fault()->code != error_codes::kOutputTimeout) {
    return false;
  }
  const mlasim::QueueSpec& queue = queue_of(input);
  return swallowed_++ < queue.capacity + kInPipeline ||
         (!wait && queue.overflow == mlasim::Overflow::KeepLatest);
}

PullStatus RunCore::pull(std::size_t output, int timeout_ms, Sample& out, mlasim::RunFault& why) {
  mlasim::Clock& clock = process_.driver().clock();
  const mlasim::Time began = clock.now();
  mlasim::Duration timeout = span_of(timeout_ms);
  if (!started_ && !input_closed_) {
    wait_until_woken(timeout);
    if (!started_ && !input_closed_) {
      why = {error_codes::kRuntimePull, "the graph starts once each of its inputs has had a push"};
      return PullStatus::Timeout;
    }
    timeout -= timeout_ms < 0 ? mlasim::Duration{0} : clock.now() - began;
  }
  if (!pipeline_) {
    why = last_fault_.value_or(mlasim::RunFault{error_codes::kRuntimePull, "the stream is closed"});
    return last_fault_ ? PullStatus::Error : PullStatus::Closed;
  }

  const mlasim::PullRequest request{plan_->outputs[output].node, timeout, caller()};
  struct {
    mlasim::Parking parking;
    mlasim::PullResult result;
  } call;
  call.parking.explain = [&] { return pipeline_->explain_wait(request.output); };
  pipeline_->pull(request, [this, &call](mlasim::PullResult& result) {
    call.result = std::move(result);
    process_.release(call.parking);
  });
  process_.park(call.parking);
  meter_->pulled(began, request.output, call.result);
  const bool polled = timeout_ms == 0 && call.result.status == Status::TimedOut;
  const PullStatus status = take_result(output, call.result, out, why);
  if (blueprint_.topology.chain && polled) {
    why = {};
  } else if (blueprint_.topology.chain && status == PullStatus::Closed) {
    stop();
  }
  return status;
}

PullStatus RunCore::take_result(std::size_t output, mlasim::PullResult& result, Sample& out,
                                mlasim::RunFault& why) {
  const mlasim::Frame& frame = result.frame;
  if (const auto* pushed = static_cast<const Pushed*>(frame.attachment.get());
      pushed != nullptr && pushed->input) {
    inputs_[*pushed->input].intake->pending_inputs().result_pulled(pushed->push);
  }
  why = std::move(result.fault);
  switch (result.status) {
  case Status::Delivered:
    out = sample_of(frame, result.owned, plan_->outputs[output].paths, blueprint_.topology);
    return PullStatus::Ok;
  case Status::TimedOut:
  case Status::LoanLimit:
    return PullStatus::Timeout;
  case Status::Closed:
    if (last_fault_) {
      why = *last_fault_;
      return PullStatus::Error;
    }
    source_ended_ |= plan_->inputs.empty() && !stopped_;
    why = source_ended_
              ? mlasim::RunFault{error_codes::kSourceEnded, "the source has come to its end"}
              : mlasim::RunFault{error_codes::kRuntimePull, "the stream is closed"};
    return PullStatus::Closed;
  default:
    last_fault_ = why;
    return PullStatus::Error;
  }
}

bool RunCore::ready(std::size_t output) const {
  return started_ && pipeline_->ready(plan_->outputs[output].node);
}

Sample RunCore::run(Sample sample, PushedAs form, int timeout_ms, bool trial) {
  const std::size_t input = input_named({});
  note_push(input);
  if (!started_ && !input_closed_) {
    push_early(input, sample, form, true);
  }
  const auto give_up = [&](const std::string& cause) {
    fail_plainly(error_codes::kRuntimePull, "Run::run: " + cause);
  };
  const auto closed = [&] {
    give_up(last_error().empty() ? "the stream is closed" : last_error());
  };
  if (!started_) {
    closed();
  }
  Sample results;
  for (Sample& frame : frames_in(input, std::move(sample))) {
    if (push_frame(input, std::move(frame), form, true, trial) != PushResult::Accepted) {
      closed();
    }
    Sample result;
    mlasim::RunFault why;
    switch (pull(output_named({}), timeout_ms, result, why)) {
    case PullStatus::Ok:
      results.push_back(std::move(result));
      break;
    case PullStatus::Timeout:
      give_up("timeout waiting for output: " + why.message);
      break;
    case PullStatus::Closed:
      closed();
      break;
    case PullStatus::Error:
      throw error(why);
    }
  }
  return results.size() == 1 ? std::move(results.fields.front()) : std::move(results);
}

void RunCore::close_input() {
  input_closed_ = true;
  if (started_) {
    close_inputs();
  } else if (!pipeline_) {
    if (std::ranges::any_of(inputs_,
                            [](const InputState& input) { return !input.early.empty(); })) {
      last_fault_ = {error_codes::kUnexpectedEos,
                     "input was closed before each input had had a push"};
    }
    wake_waiters();
  }
}

void RunCore::stop() {
  if (std::exchange(stopped_, true)) {
    return;
  }
  input_closed_ = true;
  for (InputState& input : inputs_) {
    input.early.clear();
    if (input.intake) {
      input.intake->pending_inputs().forget();
    }
  }
  if (pipeline_) {
    const Topology& graph = blueprint_.topology;
    // Those past the graph's own queue and its thread's one are in the pipeline's.
    if (!graph.chain && inputs_.size() == 1 && !graph.feeds_junction(0) &&
        blueprint_.run.queue_depth > 0 &&
        frames_queued() + blueprint_.run.queue_depth >= queue_of(0).capacity &&
        !has(Change::GraphInputsOverflow)) {
      fail_hand_over("stop() came while a frame was waiting for room in the graph");
    }
    pipeline_->stop(caller());
  }
  meter_->detach();
  wake_waiters();
  await_running_jobs();
}

/// A device cannot be called off a job, and until that ends its input is not the program's again.
void RunCore::await_running_jobs() {
  if (pipeline_ && pipeline_->busy()) {
    pipeline_->await_rest([this] { wake_waiters(); });
    wait_until_woken(kLongestStop);
    pipeline_->await_rest(nullptr);
  }
}

bool RunCore::running() const {
  if (stopped_ || !pipeline_) {
    return !stopped_;
  }
  if (!blueprint_.topology.chain || plan_->has_sources || plan_->outputs.empty()) {
    return !pipeline_->fault();
  }
  // Neat asks a chain's reading end. The stream's end stops that, and a refused input does not.
  const mlasim::PipelineCounters& frames = pipeline_->counters();
  const bool drained = input_closed_ && frames.inputs_pushed == frames.outputs_ready &&
                       frames.inputs_pushed + frames.inputs_dropped >= frames.inputs_enqueued;
  return pipeline_->fault() ? input_failed_ : !drained;
}

std::string RunCore::last_error() const {
  const auto& fault = pipeline_ && pipeline_->fault() ? pipeline_->fault() : last_fault_;
  return fault ? neat_error(fault->code, fault->message).what() : "";
}

NeatError RunCore::error(const mlasim::RunFault& fault) const {
  return with_graph(neat_error(fault.code, fault.message), blueprint_.topology.vertices,
                    blueprint_.graph);
}

} // namespace simaai::neat::internal
