// A new CVU kernel in one file: a 3 x 3 box blur, run as a node of a Neat graph.
//   mlasim run -- tiled_blur                    checks its values, and prints its time
//   mlasim run -- tiled_blur --forget-barrier   shows the finding for a tile that is read early

#include <chrono>
#include <cstring>
#include <iostream>
#include <mlasim/tiled_node.h>
#include <neat.h>
#include <string_view>
#include <vector>

namespace {

namespace neat = simaai::neat;
using namespace mlasim::tiled;

/// A work group stages a tile with its border in local memory, so neighbouring subgroups share the
/// rows between them. The result lacks the picture's outermost pixels.
class Blur final : public mlasim::TiledKernel {
public:
  Blur(Index rows, Index columns, bool forget_barrier)
      : TiledKernel("blur"), picture_(input<float>("picture", {rows, columns})),
        blurred_(output<float>("blurred", {rows - 2, columns - 2})),
        forget_barrier_(forget_barrier) {
    set_grid(divide_up(blurred_.rows, kRows) * divide_up(blurred_.columns, kColumns), kSubgroups);
  }

  Task run(Subgroup& subgroup) const override {
    const Index across = divide_up(blurred_.columns, kColumns);
    const Index top = subgroup.work_group() / across * kRows;
    const Index left = subgroup.work_group() % across * kColumns;
    const Index first = subgroup.index() * kShare;
    const Index brought = subgroup.index() == kSubgroups - 1 ? kShare + 2 : kShare;

    subgroup.load(staged_.part(first, 0, brought, kColumns + 2), picture_, top + first, left);
    co_await subgroup.wait();
    if (!forget_barrier_) {
      co_await subgroup.barrier();
    }

    const auto from = subgroup.read(staged_.part(first, 0, kShare + 2, kColumns + 2));
    const auto to = subgroup.write(result_);
    subgroup.compute<float>(9 * kShare, kColumns, [&] {
      for (Index row = 0; row < kShare; ++row) {
        for (Index column = 0; column < kColumns; ++column) {
          float sum = 0;
          for (Index tap = 0; tap < 9; ++tap) {
            sum += from(row + tap / 3, column + tap % 3);
          }
          to(row, column) = sum / 9;
        }
      }
    });
    subgroup.store(blurred_, top + first, left, result_);
  }

private:
  static constexpr Index kSubgroups = 4;
  static constexpr Index kShare = 8; // Rows of a subgroup.
  static constexpr Index kRows = kSubgroups * kShare;
  static constexpr Index kColumns = 128;

  Matrix<const float> picture_;
  Matrix<float> blurred_;
  Tile<float> staged_ = local_tile<float>("staged", kRows + 2, kColumns + 2);
  Tile<float> result_ = private_tile<float>("result", kShare, kColumns);
  bool forget_barrier_;
};

constexpr Index kHeight = 240;
constexpr Index kWidth = 320;

float shade(Index row, Index column) { return static_cast<float>(3 * row * row + column); }

} // namespace

int main(int argc, char** argv) {
  const bool forget_barrier = argc == 2 && std::string_view(argv[1]) == "--forget-barrier";
  if (argc > 1 && !forget_barrier) {
    std::cerr << "usage: tiled_blur [--forget-barrier]\n";
    return 2;
  }
  std::vector<float> pixels;
  for (Index at = 0; at < kHeight * kWidth; ++at) {
    pixels.push_back(shade(at / kWidth, at % kWidth));
  }
  const neat::TensorList picture{neat::Tensor::from_vector(pixels, {kHeight, kWidth})};

  neat::Graph graph;
  graph.add(neat::nodes::Input());
  graph.add(mlasim::tiled_node(std::make_shared<Blur>(kHeight, kWidth, forget_barrier)));
  graph.add(neat::nodes::Output());
  neat::Run run = graph.build(picture);

  const auto start = std::chrono::steady_clock::now();
  const neat::TensorList result = run.run(picture);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;

  std::vector<float> blurred((kHeight - 2) * (kWidth - 2));
  const std::vector<std::uint8_t> bytes = result.at(0).copy_dense_bytes_tight();
  std::memcpy(blurred.data(), bytes.data(), bytes.size());
  // The mean of three neighbouring squares is the middle one plus 2/3.
  std::size_t right = 0;
  for (Index at = 0; at < std::ssize(blurred); ++at) {
    right += blurred[at] == shade(at / (kWidth - 2) + 1, at % (kWidth - 2) + 1) + 2 ? 1 : 0;
  }
  std::cout << right << " of " << blurred.size() << " pixels are right, after " << taken.count()
            << " us\n";
  return right == blurred.size() ? 0 : 1;
}
