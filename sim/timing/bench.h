#pragma once

#include <cstdint>
#include <filesystem>

#include "runtime/engine/benchmark.h"
#include "sim/options.h"
#include "sim/report/report.h"

namespace mlasim {

struct BenchOutcome {
  /// Latency and stages are those of one frame in flight; the rest is of the throughput pass.
  Report report;
  int status = 0; ///< 66 after an error finding.
};

/// What `mlasim bench` measures, for an archive, a manifest or an ONNX file. It writes the files
/// that `options` names and prints only findings. Settings may be platform keys or run keys.
/// Throws InputError.
BenchOutcome bench_model(const std::filesystem::path& model, const SimOptions& options,
                         std::uint32_t samples = kBenchmarkSamples);

} // namespace mlasim
