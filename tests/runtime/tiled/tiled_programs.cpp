// Multiplies a 3 x 2 matrix by a 2 x 2 one and sums the rows of the product, in one graph.

#include <iostream>
#include <mlasim/contraction.h>
#include <mlasim/row_reduction.h>
#include <mlasim/tiled_node.h>
#include <nodes/common/Output.h>
#include <nodes/io/Input.h>
#include <pipeline/Graph.h>
#include <pipeline/NeatError.h>
#include <string_view>

namespace neat = simaai::neat;
using namespace mlasim::tiled;

int main(int argc, char** argv) {
  const std::string_view flaw = argc > 1 ? argv[1] : "";
  neat::TensorList operands{
      neat::Tensor::from_vector(std::vector<float>{1, 2, 3, 4, 5, 6},
                                flaw == "transposed" ? Extents{2, 3} : Extents{3, 2}),
      neat::Tensor::from_vector(std::vector<float>{1, 10, 100, 1000}, {2, 2})};
  neat::Graph graph;
  graph.add(neat::nodes::Input());
  graph.add(mlasim::tiled_node(std::make_shared<Contraction<float, ContractionMemory::local>>(
      Extents{3, 2}, Extents{2, 2}, std::vector<AxisPair>{{1, 0}})));
  graph.add(mlasim::tiled_node(std::make_shared<RowReduction<float>>(
      flaw == "mismatched" ? 4 : 3, 2, row_reduction_attr_t<2, 2, 1, 1>{})));
  graph.add(neat::nodes::Output());
  try {
    neat::Run run = graph.build(operands);
    std::cout << "built\n";
    if (flaw == "refill") {
      run.push(operands);
      *static_cast<float*>(operands[0].map_write().data) = 7;
      return run.pull() ? 0 : 1;
    }
    float sums[2] = {};
    run.run(operands).at(0).copy_dense_bytes_tight_to(reinterpret_cast<std::uint8_t*>(sums),
                                                      sizeof(sums));
    std::cout << sums[0] << ' ' << sums[1] << '\n';
  } catch (const neat::NeatError& error) {
    std::cout << error.what() << '\n';
    return 1;
  }
}
