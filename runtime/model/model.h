#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/driver/op.h"
#include "runtime/driver/process.h"
#include "runtime/model/manifest.h"
#include "runtime/model/model_error.h"

namespace mlasim {

struct ModelRequest {
  /// MODEL is the manifest's name or the file's, with or without its extension. N is the total
  /// for a frame, or a comma-separated figure for each MLA stage.
  ModelOverrides overrides;
  bool values = true;         ///< False for a timing-only run, which needs no twin.
  bool archives_only = false; ///< As Neat's Model: a .tar.gz or an extracted directory.
};

/// A model, ready to plan. Immutable.
struct LoadedModel {
  std::filesystem::path path; ///< As it was given.
  /// The name, the public inputs and outputs, and the steps between them.
  Manifest manifest;
  /// The compiled stages, by the index of their step in the manifest.
  std::map<std::size_t, NetworkParams> networks;
  std::vector<std::string> members;            ///< The archive's file names, sorted.
  std::map<std::string, std::string> metadata; ///< The keys of a metadata.json member.
  /// Why its stages cannot run, and what to supply: a twin or cycles. Empty if they can.
  std::string refusal;

  /// Over all MLA stages.
  [[nodiscard]] std::uint64_t mla_cycles() const;
  /// The least certain of the MLA stages' sources.
  [[nodiscard]] CycleSource cycle_source() const;
};

/// Opens a .tar.gz archive, an extracted directory, a *.json manifest or a *.onnx file. Throws
/// ModelError for a bad file and InputError for a bad override. A missing twin or cycle count is
/// refused only by plan_route, so a model can be inspected without them. Opening an unchanged
/// file again is cheap.
std::shared_ptr<const LoadedModel> open_model(const std::filesystem::path& path,
                                              const ModelRequest& request);

/// The MODEL= overrides that name no model which this process has opened.
std::vector<std::string> unused_overrides(const ModelOverrides& overrides);

/// NAME=VALUE as its two parts. The name is empty for a bare value, or the path of a file.
std::pair<std::string, std::string> split_named_value(const std::string& text);

/// N, or N,N,... as `--mla-cycles` takes them. Throws InputError.
std::vector<std::uint64_t> parse_cycles(std::string_view text);

/// "measured", "compiler statistics", "estimate" or "none".
std::string_view name_of(CycleSource source);

} // namespace mlasim
