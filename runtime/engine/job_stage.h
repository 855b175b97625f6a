#pragma once

#include <deque>
#include <optional>

#include "runtime/engine/stager.h"

namespace mlasim {

/// Runs one JobProgram on each frame, into a pool of its own. Results leave in the order that
/// frames came, whatever order their jobs finish in.
class JobStage final : public Stage {
public:
  JobStage(Pipeline::Core& core, NameId name, const JobSpec& spec, std::size_t node);

  /// An MLA that invalidates eagerly serves CPU readers that never map, so the jobs between it and
  /// an output must do so too. Call once the links are in place.
  void extend_eager_invalidate();

  void advance() override;
  void discard() override;
  void visit_frames(const FrameVisitor& visitor) const override;

  [[nodiscard]] Unit unit() const { return program_.unit; }
  [[nodiscard]] const Pool& pool() const { return *pool_; }
  /// The pool that keeps a frame from starting, or null.
  [[nodiscard]] const Pool* awaited_pool() const { return awaited_; }

  [[nodiscard]] std::uint32_t buffers_being_written() const;

  struct Running {
    Duration elapsed{};
    Duration longest_before{}; ///< 0 if no job has finished.
  };
  /// If the chip is working on the frame for this stage.
  [[nodiscard]] std::optional<Running> running(FrameId frame) const;

private:
  struct Input {
    std::uint64_t bytes = 0; ///< 0 where an image of any size will do.
    bool read = false;
  };
  struct Result {
    std::shared_ptr<const TensorDesc> desc;
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
    std::optional<std::uint32_t> input; ///< If it is part of one, and not of the job's output.
  };
  struct Ticket {
    Job job;
    FramePtr frame;
    std::shared_ptr<Buffer> output;
    Time submitted{};
    std::optional<Duration> delay_after; ///< Of a measured step.
    bool finished = false;
  };

  bool start_next();
  bool copy_in();
  void check_inputs(Frame& frame) const;
  Ticket& next_ticket();
  void submit(Ticket& ticket);
  void submit_as_measured(Ticket& ticket, const MeasuredStep& step);
  void on_interrupt_handled(Ticket& ticket);
  void on_job_done(Ticket& ticket);
  void maintain_output(Buffer& output) const;
  void replace_tensors(Ticket& ticket);
  void wait_for(const Pool* pool);

  std::size_t node_;
  const JobProgram& program_;
  bool async_;
  bool defer_invalidate_;
  int priority_;
  std::shared_ptr<void> loaded_;
  std::vector<Input> inputs_;
  std::vector<Result> results_;
  Pool::Handle pool_;
  Stager stager_;

  FramePtr next_; ///< Taken from a link, and not yet submitted.
  std::optional<Time> copying_since_;
  const Pool* awaited_ = nullptr;
  NameId awaited_name_ = 0;
  Time stalled_since_{};
  std::deque<Ticket> tickets_;
  std::vector<Ticket*> spare_;
  Ring<Ticket*> in_order_;
  std::vector<FrameTensor> replaced_; ///< Kept for its capacity.
  Duration longest_job_{};
};

} // namespace mlasim
