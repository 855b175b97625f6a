#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/driver/op.h"

namespace mlasim::trace {

struct CapturedStage {
  std::string name;
  Unit unit = Unit::A65;
};

/// A frame's stay in a stage. The plugin's span, from `begin` to `finish`, encloses the backend's.
struct StageVisit {
  Time begin{};
  Time start{};
  Time end{};
  Time finish{};
};

struct CapturedFrame {
  std::string stream;
  Time entered{};
  Time pulled{};
  std::vector<StageVisit> visits; ///< One for each stage of its path.
};

/// The frames of one graph that went through the same stages, in order of entry.
struct CapturedPath {
  std::vector<CapturedStage> stages;
  std::vector<CapturedFrame> frames;
};

/// What a board measured, whichever file it came in. Time starts at the first entry.
struct Capture {
  std::string name;
  std::vector<CapturedPath> paths; ///< The busiest first; never empty.
  std::vector<std::string> notes;  ///< What was lost, left out or inferred.

  [[nodiscard]] std::uint64_t frames() const;
  [[nodiscard]] double mean_latency_ms() const;
  /// From the first pull to the last.
  [[nodiscard]] double throughput_fps() const;
};

/// Reads babeltrace2's text, or Neat's graph-run or measure-report JSON. Throws InputError.
Capture read_capture(const std::filesystem::path& path);

Capture read_lttng_text(const std::filesystem::path& path);
Capture read_neat_json(const std::filesystem::path& path);

/// The unit that a backend's or a plugin's name points to.
Unit unit_named(std::string_view text);

/// Whether a span or a row times the backend itself, not the plugin around it.
bool times_backend(std::string_view phase, std::string_view kernel);

} // namespace mlasim::trace
