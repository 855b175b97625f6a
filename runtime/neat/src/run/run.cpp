#include "pipeline/Run.h"

#include "runtime/neat/src/errors.h"
#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/run/delivery.h"
#include "runtime/neat/src/run/mats.h"
#include "runtime/neat/src/run/measurement.h"
#include "runtime/neat/src/run/run_core.h"

namespace simaai::neat {
namespace {

using internal::ApiCall;
using internal::PushedAs;
using internal::RunCore;
using Mats = std::vector<cv::Mat>;
using Call = internal::UnlockedCalls::Call;
using Claim = internal::UnlockedCalls::Claim;

// In Neat v0.4.0 pulls, stop() and close_input() take locks, and so does each input's queue. But
// its header forbids threads to share an input; run() is a push and then a pull, with no lock round
// the two; and close() frees what other calls are using.
constexpr Claim kPull{"Run::pull"};
constexpr Claim kRun{
    "Run::run", Claim::Extent::Whole,
    "run() pushes and then pulls whichever result comes next, which may be another "
    "thread's. Hold a mutex round the call, give each thread a Run or a Runner of "
    "its own, or use Model::run, which takes a lock."};
constexpr Claim kClose{"Run::close", Claim::Extent::Whole,
                       "Closing or destroying a Run frees what its other callers use. Call stop(), "
                       "join those threads, and then close it."};

constexpr Claim push_claim(std::size_t input) {
  return {"Run::push", Claim::Extent::Part,
          "Push to an input from one thread, or hold a mutex round each push.", input};
}

/// A reference of the call's own, since another thread may close the Run while this one waits.
std::shared_ptr<RunCore> open_core(const Run& run, const char* call) {
  std::shared_ptr<RunCore> core = RunCore::of(run);
  if (!core) {
    internal::fail_plainly(error_codes::kRuntimePull, std::string(call) + ": the stream is closed");
  }
  return core;
}

/// A sample, and the overload that it counts as having come by.
using Given = std::pair<Sample, PushedAs>;

Given given(const Sample& sample, const RunCore& /*core*/, std::size_t /*input*/) {
  return {sample, PushedAs::Samples};
}

Given given(const TensorList& tensors, const RunCore& core, std::size_t input) {
  if (tensors.empty()) {
    internal::fail_plainly(error_codes::kRuntimePull, "there is no tensor to push");
  }
  if (const internal::Plan* plan = core.plan();
      tensors.size() > 1 && !core.blueprint().topology.chain && plan != nullptr &&
      plan->inputs[input].consumers.empty()) {
    internal::fail_plainly(error_codes::kRuntimePull,
                           "outside a chain, only an input that feeds a stage takes a list of "
                           "several tensors. Push them as one Sample");
  }
  return {sample_from_tensors(tensors), PushedAs::Tensors};
}

Given given(const Mats& mats, const RunCore& core, std::size_t input) {
  using internal::WrongMat;
  const internal::Topology& graph = core.blueprint().topology;
  // A chain of pictures looks at a matrix only on its own thread, after the push has returned.
  const WrongMat wrong =
      graph.chain && core.carries_pictures(input) ? WrongMat::Travels : WrongMat::Throws;
  return {internal::sample_of_mats(mats, core.input_options(input), wrong),
          graph.chain ? internal::form_of_mats(graph) : PushedAs::Mats};
}

template <typename Payload>
bool push_to(const Run& run, RunCore::Name name, const Payload& payload, bool wait) {
  const ApiCall call;
  const std::shared_ptr<RunCore> core = open_core(run, "Run::push");
  const std::size_t input = core->input_named(name);
  const Call unlocked(core->calls(), push_claim(input));
  auto [sample, form] = given(payload, *core, input);
  return core->push(input, std::move(sample), form, wait);
}

template <typename Payload>
Sample run_once(const Run& run, const Payload& payload, int timeout_ms) {
  const ApiCall call;
  const std::shared_ptr<RunCore> core = open_core(run, "Run::run");
  const Call unlocked(core->calls(), kRun);
  auto [sample, form] = given(payload, *core, core->input_named({}));
  return core->run(std::move(sample), form, timeout_ms);
}

TensorList held_tensor(const std::shared_ptr<void>& holder) {
  std::optional<Tensor> tensor = internal::tensor_held_by(holder);
  if (!tensor) {
    internal::refuse(
        "push_holder with any holder but that of a lone CPU tensor pulled from a chain");
  }
  return {std::move(*tensor)};
}

enum class Gather { One, AllReady };

/// Throws NeatError on an error.
std::optional<Sample> pull_from(const Run& run, RunCore::Name name, int timeout_ms, Gather gather) {
  const ApiCall call;
  const std::shared_ptr<RunCore> core = RunCore::of(run);
  std::optional<Sample> pulled;
  if (!core) {
    return pulled;
  }
  const Call unlocked(core->calls(), kPull);
  const std::size_t output = core->output_named(name);
  mlasim::RunFault why;
  const PullStatus status = core->pull(output, timeout_ms, pulled.emplace(), why);
  if (status == PullStatus::Error) {
    throw core->error(why);
  }
  if (status != PullStatus::Ok) {
    pulled.reset();
  } else if (gather == Gather::AllReady) {
    Sample next = std::exchange(*pulled, {});
    do {
      pulled->push_back(std::exchange(next, {}));
    } while (core->ready(output) && core->pull(output, 0, next, why) == PullStatus::Ok);
  }
  return pulled;
}

PullStatus pull_into(const Run& run, RunCore::Name name, int timeout_ms, Sample& out,
                     PullError* err) {
  Sample pulled;
  PullStatus status = PullStatus::Closed;
  PullError error;
  try {
    const ApiCall call;
    mlasim::RunFault why{error_codes::kRuntimePull, "the stream is closed"};
    if (const std::shared_ptr<RunCore> core = RunCore::of(run)) {
      const Call unlocked(core->calls(), kPull);
      status = core->pull(core->output_named(name), timeout_ms, pulled, why);
      if (status == PullStatus::Error) {
        throw core->error(why);
      }
    }
    if (status != PullStatus::Ok && !why.code.empty() && err != nullptr) {
      error = {internal::neat_error(why.code, why.message).what(), why.code};
    }
  } catch (const NeatError& failure) {
    status = PullStatus::Error;
    error = {failure.what(), failure.report().error_code, failure.report()};
  } catch (const std::runtime_error& misnamed) {
    status = PullStatus::Error;
    error = {misnamed.what(), error_codes::kRuntimePull};
  }
  if (status == PullStatus::Ok) {
    out = std::move(pulled);
  }
  if (err != nullptr) {
    *err = std::move(error);
  }
  return status;
}

TensorList tensors_of(std::optional<Sample> sample) {
  if (!sample) {
    return {};
  }
  return sample_has_tensor_list(*sample) ? std::move(sample->tensors)
                                         : tensors_from_sample(*sample);
}

} // namespace

RunOptions& RunOptions::enable_board_power(int sample_interval_ms) {
  power_monitor = board_power_monitor_options(sample_interval_ms);
  return *this;
}

RunOptions& RunOptions::enable_modalix_som_power(int sample_interval_ms) {
  power_monitor = board_power_monitor_options(sample_interval_ms, PowerMonitorProfile::ModalixSom);
  return *this;
}

RunOptions& RunOptions::enable_modalix_dvt_power(int sample_interval_ms) {
  power_monitor = board_power_monitor_options(sample_interval_ms, PowerMonitorProfile::ModalixDvt);
  return *this;
}

RunOptions& RunOptions::disable_power_monitor() {
  power_monitor = {};
  return *this;
}

Run::Run(Run&&) noexcept = default;

Run& Run::operator=(Run&& other) noexcept {
  if (this != &other) {
    close();
    core_ = std::move(other.core_);
  }
  return *this;
}

Run::~Run() { close(); }

bool Run::can_push() const {
  const ApiCall call;
  return core_ && core_->blueprint().topology.inputs.size() == 1;
}

bool Run::can_pull() const {
  const ApiCall call;
  return core_ && core_->blueprint().topology.outputs.size() == 1;
}

bool Run::running() const {
  const ApiCall call;
  return core_ && core_->running();
}

std::vector<std::string> Run::input_names() const {
  const ApiCall call;
  return core_ ? given_names(core_->blueprint().topology.inputs) : std::vector<std::string>{};
}

std::vector<std::string> Run::output_names() const {
  const ApiCall call;
  return core_ ? given_names(core_->blueprint().topology.outputs) : std::vector<std::string>{};
}

bool Run::push(const Mats& inputs) { return push_to(*this, {}, inputs, true); }
bool Run::push(const TensorList& inputs) { return push_to(*this, {}, inputs, true); }
bool Run::push(const Sample& msgs) { return push_to(*this, {}, msgs, true); }
bool Run::try_push(const Mats& inputs) { return push_to(*this, {}, inputs, false); }
bool Run::try_push(const TensorList& inputs) { return push_to(*this, {}, inputs, false); }
bool Run::try_push(const Sample& msgs) { return push_to(*this, {}, msgs, false); }

bool Run::push(std::string_view input_name, const Mats& inputs) {
  return push_to(*this, input_name, inputs, true);
}

bool Run::push(std::string_view input_name, const TensorList& inputs) {
  return push_to(*this, input_name, inputs, true);
}

bool Run::push(std::string_view input_name, const Sample& msgs) {
  return push_to(*this, input_name, msgs, true);
}

bool Run::try_push(std::string_view input_name, const Mats& inputs) {
  return push_to(*this, input_name, inputs, false);
}

bool Run::try_push(std::string_view input_name, const TensorList& inputs) {
  return push_to(*this, input_name, inputs, false);
}

bool Run::try_push(std::string_view input_name, const Sample& msgs) {
  return push_to(*this, input_name, msgs, false);
}

bool Run::push_holder(const std::shared_ptr<void>& holder) { return push(held_tensor(holder)); }

bool Run::try_push_holder(const std::shared_ptr<void>& holder) {
  return try_push(held_tensor(holder));
}

PullStatus Run::pull(int timeout_ms, Sample& out, PullError* err) {
  return pull_into(*this, {}, timeout_ms, out, err);
}

PullStatus Run::pull(std::string_view output_name, int timeout_ms, Sample& out, PullError* err) {
  return pull_into(*this, output_name, timeout_ms, out, err);
}

std::optional<Sample> Run::pull(int timeout_ms) {
  return pull_from(*this, {}, timeout_ms, Gather::One);
}

std::optional<Sample> Run::pull(std::string_view output_name, int timeout_ms) {
  return pull_from(*this, output_name, timeout_ms, Gather::One);
}

TensorList Run::pull_tensors(int timeout_ms) { return tensors_of(pull(timeout_ms)); }

TensorList Run::pull_tensors(std::string_view output_name, int timeout_ms) {
  return tensors_of(pull(output_name, timeout_ms));
}

Sample Run::pull_samples(int timeout_ms) {
  return pull_from(*this, {}, timeout_ms, Gather::AllReady).value_or(Sample{});
}

Sample Run::pull_samples(std::string_view output_name, int timeout_ms) {
  return pull_from(*this, output_name, timeout_ms, Gather::AllReady).value_or(Sample{});
}

TensorList Run::run(const Mats& inputs, int timeout_ms) {
  return tensors_of(run_once(*this, inputs, timeout_ms));
}

TensorList Run::run(const TensorList& inputs, int timeout_ms) {
  return tensors_of(run_once(*this, inputs, timeout_ms));
}

Sample Run::run(const Sample& inputs, int timeout_ms) {
  return run_once(*this, inputs, timeout_ms);
}

MeasureScope Run::start_measurement(const MeasureOptions& opt) {
  const ApiCall call;
  return MeasureScope(std::make_unique<internal::Measurement>(
      open_core(*this, "Run::start_measurement")->meter(), opt));
}

MeasureScope Run::start_measurement(bool include_plugin_latency) {
  return start_measurement({.include_plugin_latency = include_plugin_latency});
}

std::string Run::last_error() const {
  const ApiCall call;
  return core_ ? core_->last_error() : "";
}

void Run::close_input() {
  const ApiCall call;
  if (core_) {
    core_->close_input();
  }
}

void Run::stop() {
  const ApiCall call;
  // Another thread may close the run while this one waits.
  if (const std::shared_ptr<RunCore> core = core_) {
    core->stop();
  }
}

void Run::close() {
  if (!core_) {
    return;
  }
  // The guard is the program's own, and is released as the program.
  const std::shared_ptr<void> guard = core_->blueprint().guard;
  const ApiCall call;
  if (const std::shared_ptr<RunCore> core = std::move(core_)) {
    // After stop(), which takes milliseconds on a board, the other callers have left.
    std::optional<Call> unlocked;
    if (!core->stopped()) {
      unlocked.emplace(core->calls(), kClose);
    }
    core->stop();
  }
}

} // namespace simaai::neat
