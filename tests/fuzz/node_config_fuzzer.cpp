#include <opencv2/core/mat.hpp>
#include <stdexcept>

#include "neat.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

/// The JSON file that a conversion node's `config_path` names, in a graph that undoes the tiling.
void read_input(std::string_view bytes) {
  using namespace simaai::neat;
  try {
    QuantTessOptions options;
    options.config_path = memory_file(bytes);
    Graph graph;
    graph.add(nodes::Input({PayloadType::Tensor, "FP32", 7, 5, 3}));
    graph.add(nodes::QuantTess(options));
    graph.add(nodes::Detess());
    graph.add(nodes::Output());
    const cv::Mat tensor = cv::Mat::zeros(5, 7, CV_32FC3); // Without one, nothing is planned.
    if (const GraphReport report = graph.validate({}, tensor); !report.error_code.empty()) {
      throw mlasim::InputError(report.repro_note);
    }
  } catch (const std::invalid_argument& error) { // Neat refuses with either kind.
    throw mlasim::InputError(error.what());
  } catch (const std::runtime_error& error) {
    throw mlasim::InputError(error.what());
  }
}
