#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/NeatError.h"
#include "pipeline/Run.h"
#include "runtime/driver/process.h"
#include "runtime/engine/pipeline.h"
#include "runtime/neat/src/run/intake.h"
#include "runtime/neat/src/run/meter.h"
#include "runtime/neat/src/unlocked_calls.h"

namespace simaai::neat::internal {

/// What a Run's handles and waiting threads share. Use it inside an ApiCall.
///
/// A graph whose stages depend on tensors that nobody has described yet starts at the pushes that
/// show them.
class RunCore : public std::enable_shared_from_this<RunCore> {
public:
  /// An endpoint's name; none means the only one.
  using Name = std::optional<std::string_view>;

  /// `seed` shows what the only input will get. Throws NeatError.
  RunCore(Blueprint blueprint, const Sample* seed, PushedAs form);
  RunCore(const RunCore&) = delete;
  RunCore& operator=(const RunCore&) = delete;
  ~RunCore();

  static Run wrap(std::shared_ptr<RunCore> core);
  static std::shared_ptr<RunCore> of(const Run& run) { return run.core_; }

  // These throw std::runtime_error for a name that the graph lacks.
  [[nodiscard]] std::size_t input_named(Name name) const;
  [[nodiscard]] std::size_t output_named(Name name) const;
  [[nodiscard]] const InputOptions& input_options(std::size_t input) const {
    return inputs_[input].options;
  }

  [[nodiscard]] bool carries_pictures(std::size_t input) const {
    return known_[input] && is_picture(*known_[input]);
  }

  /// A bundle may be several frames. False if one was not accepted.
  bool push(std::size_t input, Sample sample, PushedAs form, bool wait);
  PullStatus pull(std::size_t output, int timeout_ms, Sample& out, mlasim::RunFault& why);
  [[nodiscard]] bool ready(std::size_t output) const;
  /// Pushes each frame and pulls its result. A time-out or a closed stream throws too, though no
  /// NeatError.
  Sample run(Sample sample, PushedAs form, int timeout_ms, bool trial = false);

  void close_input();
  void stop();

  [[nodiscard]] bool running() const;
  [[nodiscard]] std::string last_error() const;
  /// With the graph's report attached.
  [[nodiscard]] NeatError error(const mlasim::RunFault& fault) const;

  [[nodiscard]] const Blueprint& blueprint() const { return blueprint_; }
  /// Null until the graph has started.
  [[nodiscard]] const Plan* plan() const { return plan_ ? &*plan_ : nullptr; }
  [[nodiscard]] const std::shared_ptr<Meter>& meter() const { return meter_; }
  UnlockedCalls& calls() { return calls_; }
  [[nodiscard]] bool stopped() const { return stopped_; }

private:
  struct InputState {
    InputOptions options;
    std::unique_ptr<Intake> intake;
    std::deque<std::pair<Sample, PushedAs>> early; ///< Pushed before the start.
    bool pipeline_built = false; ///< Neat would have built it, for a sample or a push.
  };

  void plan_at_build(const Sample* seed, PushedAs form);
  void keep_format_of_seed(PushedAs form);
  void plan_with(std::size_t input, const Sample& sample);
  void start();
  [[nodiscard]] mlasim::PipelineSpec spec_with_samples() const;
  void close_inputs();
  void take_seed(const Sample& seed, PushedAs form);
  bool push_early(std::size_t input, Sample& sample, PushedAs form, bool wait);
  void wait_until_woken(mlasim::Duration timeout);
  void await_running_jobs();
  void wake_waiters();

  [[nodiscard]] std::vector<Sample> frames_in(std::size_t input, Sample sample) const;
  mlasim::PushResult push_frame(std::size_t input, Sample sample, PushedAs form, bool wait,
                                bool trial = false);
  void note_push(std::size_t input);
  [[nodiscard]] const mlasim::QueueSpec& queue_of(std::size_t input) const;
  [[nodiscard]] std::uint64_t frames_queued() const;
  [[nodiscard]] bool has_room(std::size_t input) const;
  void fail_hand_over(const char* cause);
  void report_loss(const mlasim::Frame& frame);
  void tell_of_drop(const InputDropInfo& drop);
  bool swallows(std::size_t input, bool wait);
  PullStatus take_result(std::size_t output, mlasim::PullResult& result, Sample& out,
                         mlasim::RunFault& why);
  [[nodiscard]] mlasim::Caller caller() const;

  mlasim::Process& process_;
  const Blueprint blueprint_;
  KnownInputs known_;
  std::optional<Plan> plan_;
  std::vector<InputState> inputs_;
  std::unique_ptr<mlasim::Pipeline> pipeline_;
  std::shared_ptr<Meter> meter_;
  UnlockedCalls calls_;
  std::vector<mlasim::Parking*> waiters_;
  std::optional<mlasim::RunFault> last_fault_;
  std::int64_t sequence_ = 0;   ///< Of the pushes to all inputs.
  std::uint32_t swallowed_ = 0; ///< Pushes since the watchdog ended the run.
  bool input_failed_ = false;
  bool source_ended_ = false;
  bool started_ = false;
  bool input_closed_ = false;
  bool stopped_ = false;
  bool uses_device_ = false;
};

} // namespace simaai::neat::internal
