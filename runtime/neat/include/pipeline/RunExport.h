#pragma once

#include <string>
#include <utility>
#include <vector>

#include "pipeline/Run.h"

// Neat's graph-run JSON. Without a report, its figures cover the run's whole life. A failure gives
// an empty string or false, with the cause in `err`.
namespace simaai::neat {

struct RunExportOptions {
  std::string label;
  bool include_metrics = true;
  bool include_power = true;
  bool include_node_metrics = true;
  bool include_plugin_metrics = true;
  bool include_empty_node_metrics = true;
  int indent = 2;
  std::vector<std::pair<std::string, std::string>> metadata;
};
using GraphRunExportOptions = RunExportOptions;

std::string run_to_json(const Run& run, const RunExportOptions& opt = {},
                        std::string* err = nullptr);
std::string run_to_json(const Run& run, const MeasureReport& report,
                        const RunExportOptions& opt = {}, std::string* err = nullptr);
bool save_run_json(const Run& run, const std::string& path, const RunExportOptions& opt = {},
                   std::string* err = nullptr);
bool save_run_json(const Run& run, const MeasureReport& report, const std::string& path,
                   const RunExportOptions& opt = {}, std::string* err = nullptr);

// Older names of the same.
template <typename... Arguments> std::string graph_run_to_json(Arguments&&... arguments) {
  return run_to_json(std::forward<Arguments>(arguments)...);
}
template <typename... Arguments> bool save_graph_run_json(Arguments&&... arguments) {
  return save_run_json(std::forward<Arguments>(arguments)...);
}

} // namespace simaai::neat
