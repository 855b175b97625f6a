#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/neat/src/graph/plan.h"
#include "runtime/neat/src/run/encoded_samples.h"
#include "runtime/neat/src/run/input_limits.h"
#include "runtime/neat/src/run/pending_inputs.h"

namespace simaai::neat::internal {

/// A frame's attachment. Its tensors keep their storage only if that is what an output delivers.
struct Pushed {
  Pushed(Sample pushed, mlasim::NodeIndex at, std::optional<std::size_t> place)
      : sample(std::move(pushed)), node(at), input(place) {}
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;
  ~Pushed();

  mutable Sample sample; ///< The last frame to refer to it may move it out.
  mlasim::NodeIndex node;
  std::optional<std::size_t> input; ///< Among the graph's; none for a source's frame.
  std::uint64_t push = 0;           ///< Its place among that input's.
  bool untimed = false;             ///< The frame's time stamp is for the stages alone.
};

/// The tensors of a sample that is not a bundle.
std::span<Tensor> tensors_in(Sample& sample);

/// A bundle as one frame: its fields' tensors, named by their labels, with the first one's
/// identity.
Sample flattened(const Sample& bundle);
/// Throws std::invalid_argument for a malformed tensor.
TensorDescs descs_of(const Sample& sample);

/// Which overload the program called. Staged is by a function of stages::, which places its own.
enum class PushedAs { Tensors, Samples, Mats, Staged };

/// A linear graph whose Input is declared for tensors takes matrices as it would CPU tensors.
PushedAs form_of_mats(const Topology& graph);

/// Turns the samples pushed at one input into frames.
class Intake {
public:
  Intake(const Blueprint& blueprint, const Plan& plan, std::size_t input,
         std::int64_t& graph_sequence);

  /// Whether a bundle is one frame of several tensors, rather than several frames.
  [[nodiscard]] bool takes_whole(const Sample& bundle) const;

  /// The stream's kind and size, if the build was given a sample.
  void seed_with(const TensorDescs& tensors) { first_ = settled_ = tensors; }

  /// Why the input does not take the sample's tensors in CPU memory, if it does not.
  [[nodiscard]] std::optional<mlasim::RunFault> refusal_of(Sample& sample, PushedAs form,
                                                           bool trial) const;

  /// Throws for a malformed tensor or a wrong number of them. Any other misfit gives a failed
  /// frame, since a board reports it at the pull. May park.
  mlasim::Frame frame_of(Sample sample, PushedAs form, bool trial, mlasim::Site site);

  /// Whether no pipeline could be set up for the first frame, so that its push is refused.
  [[nodiscard]] bool fails_set_up() const { return fails_set_up_; }

  /// Neat 0.4 takes a new size of picture only once it has come twice running, and drops the first.
  bool loses(const mlasim::Frame& frame);

  /// Takes back a refused frame's place in the sequence, unless a later push has begun.
  void refused(std::uint64_t push) {
    if (const bool was_latest = push + 1 == pushes_; was_latest) {
      --pushes_;
      sequence_ = sequence_before_;
    }
  }
  /// The place of the next frame.
  [[nodiscard]] std::uint64_t pushes() const { return pushes_; }

  /// How often the tensors' size or format has changed.
  [[nodiscard]] std::uint64_t renegotiations() const { return renegotiations_; }
  PendingInputs& pending_inputs() { return pending_inputs_; }

private:
  [[nodiscard]] bool packs(PushedAs form) const;
  mlasim::RunFault fault_of(const Misfit& misfit);
  [[nodiscard]] bool becomes_mat(Sample& sample, PushedAs form) const;
  void turn_into_mat(Sample& sample) const;
  void number(Sample& sample);
  void stamp(Pushed& pushed, PushedAs form, mlasim::Frame& frame) const;
  mlasim::FrameTensor take(Tensor& tensor, std::size_t index, PushedAs form, const Pushed* watched,
                           mlasim::Site site);
  void require_same_tensor(const TensorDescs& tensors) const;
  void check_own_limits(const TensorDescs& tensors) const;
  void judge(const std::vector<mlasim::FrameTensor>& tensors);

  const Blueprint& blueprint_;
  const PlannedInput& planned_;
  const std::size_t input_;
  const InputOptions options_;
  const mlasim::Time began_;
  const bool enters_pipeline_; ///< Otherwise a junction passes its samples on as they are.
  std::int64_t& graph_sequence_;
  std::int64_t sequence_ = 0;
  std::int64_t sequence_before_ = 0;
  TensorDescs first_;
  TensorDescs settled_;
  std::optional<mlasim::PictureSize> next_size_; ///< Of the picture that was last lost.
  bool feeds_device_ = false;
  bool warned_of_cpu_tensors_ = false;
  bool feeds_accelerator_ = false; ///< The CVU or the MLA, as opposed to a codec.
  bool refuses_cpu_tensors_ = false;
  bool fails_set_up_ = false;
  PendingInputs pending_inputs_;
  EncodedIntake encoded_;
  std::uint64_t pushes_ = 0;
  std::uint64_t renegotiations_ = 0;

  // Of the latest push.
  std::vector<std::shared_ptr<const mlasim::TensorDesc>> descs_;
  std::shared_ptr<const mlasim::RunFault> misfit_;
};

} // namespace simaai::neat::internal
