#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "traces/import/capture.h"
#include "traces/import/lttng_line.h"

namespace mlasim::trace {

/// Pairs Neat's tracepoints and gathers them into frames.
class LttngFrames {
public:
  static constexpr std::size_t kMaxFrames = 2'000'000;
  static constexpr std::size_t kMaxStages = 4096;

  /// False if the event is not one of Neat's. Throws InputError past a limit.
  bool add(const LttngLine& line);
  /// Its paths are empty if no frame is complete.
  Capture finish();

private:
  struct Interval {
    Time from = kNever;
    Time to{};
    void cover(Time start, Time end) {
      from = std::min(from, start);
      to = std::max(to, end);
    }
  };
  struct Visit {
    std::size_t stage = 0;
    Interval outer;
    Interval backend;
  };
  struct Frame {
    std::optional<Time> entered;
    std::optional<Time> pulled;
    std::vector<Visit> visits;
    bool damaged = false; ///< One of its spans has no start or no end.
    int open_spans = 0;
    std::size_t first_span = 0; ///< A hash of its stage, phase and kernel.
    std::uint32_t lap = 0;      ///< How many earlier frames had its number.
  };
  /// Graph, number and stream, after 0 for the latest frame of these, or its lap plus 1.
  using FrameKey = std::tuple<std::uint32_t, std::string, std::int64_t, std::string>;
  using PathKey = std::pair<std::string, std::vector<std::size_t>>; ///< Graph and stages.

  void add_span(const LttngLine& line, bool legacy);
  void add_message(const LttngLine& line);
  Frame& frame_at(const FrameKey& key);
  Frame& next_lap(const FrameKey& key);
  void adopt_streamless_endpoints();
  std::map<PathKey, std::vector<CapturedFrame>> frames_by_path();

  struct Open {
    Time start{};
    Frame* frame = nullptr;
  };
  std::unordered_map<std::string, Open> open_spans_;
  std::unordered_map<std::string, int> open_messages_;
  std::unordered_map<std::string, Frame*> entries_; ///< By message identity.
  std::map<FrameKey, Frame> frames_;
  std::unordered_map<std::string, std::size_t> stage_ids_;
  std::vector<CapturedStage> stages_;
  bool has_spans_ = false;
  bool has_entries_ = false;
  bool has_pulls_ = false;
  std::uint64_t unpaired_spans_ = 0;
  std::uint64_t unkeyed_ = 0;
  bool numbered_by_frame_ = false; ///< Some span has more than a request's id.
  std::uint64_t drops_ = 0;
  std::uint64_t incomplete_ = 0;
};

} // namespace mlasim::trace
