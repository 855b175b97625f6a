#include "runtime/neat/src/graph/description.h"

#include <array>
#include <fmt/core.h>

namespace simaai::neat {
namespace {

std::string shortened(const std::string& text, std::size_t most) {
  if (text.size() <= most) {
    return text;
  }
  return most > 3 ? text.substr(0, most - 3) + "..." : text.substr(0, most);
}

NodeReport report_on_node(const Node& node, int index, const GraphOptions& options) {
  NodeReport report{index, node.kind(), node.user_label(), node.backend_fragment(index),
                    node.element_names(index)};
  for (std::string& element : report.elements) {
    const std::string before = "name=" + element;
    element.insert(0, options.element_name_prefix).append(options.element_name_suffix);
    if (const std::size_t place = report.backend_fragment.find(before);
        place != std::string::npos) {
      report.backend_fragment.replace(place, before.size(), "name=" + element);
    }
  }
  return report;
}

std::string details_of(const NodeReport& node, const GraphPrinter::Options& style) {
  std::string text;
  if (style.show_backend_fragment) {
    text += "\n    gst: " + shortened(node.backend_fragment, style.max_fragment_chars);
  }
  if (style.show_element_names) {
    std::vector<std::string> names = node.elements;
    if (names.size() > style.max_elements_per_node) {
      names.resize(style.max_elements_per_node);
      names.push_back(fmt::format("...({} more)", node.elements.size() - names.size()));
    }
    text += "\n    elems: " + internal::listed(names);
  }
  return text;
}

std::string chain_text(const std::vector<NodeReport>& nodes, const GraphPrinter::Options& style) {
  std::string text;
  for (const NodeReport& node : nodes) {
    text += text.empty() ? "" : "\n";
    text += style.show_index ? fmt::format("{}) ", node.index) : "";
    text += style.show_kind ? node.kind : "Node";
    if (style.show_user_label && !node.user_label.empty()) {
      text += fmt::format("  [{}]", shortened(node.user_label, style.max_user_label_chars));
    }
    text += details_of(node, style);
  }
  return text;
}

std::string endpoint_text(const internal::Vertex& vertex) {
  const std::string name = vertex.endpoint_name();
  const Output* output = vertex.output();
  std::string text =
      name.empty() ? "" : fmt::format(" {}=\"{}\"", output != nullptr ? "output" : "input", name);
  if (output != nullptr && output->options().combine_policy != CombinePolicy::None) {
    text += fmt::format(" combine={}", internal::name_of(output->options().combine_policy));
  }
  return text;
}

} // namespace

std::string GraphPrinter::to_text(std::span<const std::shared_ptr<Node>> nodes) {
  return to_text(nodes, {});
}

std::string GraphPrinter::to_text(std::span<const std::shared_ptr<Node>> nodes,
                                  const Options& opt) {
  std::vector<NodeReport> reports;
  for (int index = 0; index < std::ssize(nodes); ++index) {
    if (nodes[index]) {
      reports.push_back(report_on_node(*nodes[index], index, {}));
    }
  }
  return chain_text(reports, opt);
}

namespace internal {

const char* name_of(CombinePolicy policy) {
  return std::array{"None", "ByFrame", "ByPts", "RoundRobin"}.at(static_cast<std::size_t>(policy));
}

GraphReport report_on(const std::vector<Vertex>& vertices, const GraphOptions& options) {
  GraphReport report;
  for (const Vertex& vertex : vertices) {
    const int index = static_cast<int>(report.nodes.size());
    report.nodes.push_back(report_on_node(*vertex.node, index, options));
    report.pipeline_string += (index == 0 ? "" : " ! ") + report.nodes.back().backend_fragment;
  }
  return report;
}

NeatError with_graph(const NeatError& error, const std::vector<Vertex>& vertices,
                     const GraphOptions& options) {
  GraphReport report = report_on(vertices, options);
  report.error_code = error.report().error_code;
  report.repro_note = error.report().repro_note;
  return NeatError(error.what(), std::move(report));
}

std::string describe(const Composition& composition, const std::string& name,
                     const GraphOptions& options, const GraphPrinter::Options& style) {
  const std::vector<Vertex>& vertices = composition.vertices();
  const std::vector<NodeReport> nodes = report_on(vertices, options).nodes;
  if (composition.linear()) {
    return chain_text(nodes, style);
  }
  std::string text = fmt::format("Graph{} {{\n  nodes:\n", name.empty() ? "" : " \"" + name + "\"");
  for (const NodeReport& node : nodes) {
    const std::string label = node.user_label.empty() ? "" : " label=\"" + node.user_label + "\"";
    text += fmt::format("    n{}: {}{}{}{}\n", node.index, node.kind, label,
                        endpoint_text(vertices[node.index]), details_of(node, style));
  }
  text += "  edges:\n";
  for (const Edge& edge : composition.edges()) {
    text += fmt::format("    n{} -> n{} ({})\n", edge.from, edge.to,
                        edge.connected
                            ? fmt::format("endpoint {} -> {}", vertices[edge.from].port_name(),
                                          vertices[edge.to].port_name())
                            : "implicit");
  }
  return text + "}\n";
}

} // namespace internal
} // namespace simaai::neat
