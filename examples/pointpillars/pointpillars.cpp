// A PointPillars-shaped chain in one graph, in BF16:
//
//   points -> feature network (MLA) -+
//                                    +-> scatter -> detessellate -> backbone (MLA) -> heat map
//   cells, count --------------------+
#include <neat.h>

#include <cstdio>
#include <fstream>
#include <span>

#include "scene.h"

namespace neat = simaai::neat;
using namespace pillars;

namespace {

constexpr int kFrames = 2;
constexpr float kPoleHeat = 0.8F;

neat::Graph chain(const neat::Model& features, const neat::Model& backbone) {
  neat::Graph encode;
  encode.add(neat::nodes::Input("points"));
  encode.add(features.preprocess()).add(features.inference());
  encode.add(neat::nodes::Output("features"));

  neat::Graph detect;
  detect.add(neat::nodes::Input("pillars"));
  detect.add(neat::nodes::SimaPillarScatter({kRows, kColumns, 0, neat::SimaKernelTarget::EV74}));
  // The canvas holds planes of bytes, and this backbone was compiled for dense input.
  detect.add(neat::nodes::Detess());
  detect.add(backbone.inference()).add(backbone.postprocess());
  detect.add(neat::nodes::Output("heat"));

  const neat::Graph join = neat::graphs::Combine({"features", "cells"}, "pillars");
  neat::Graph graph;
  graph.connect(encode, join).connect(join, detect);
  return graph;
}

void push(neat::Run& run, const char* input, int frame, const neat::TensorList& tensors) {
  neat::Sample sample = neat::sample_from_tensors(tensors);
  sample.frame_id = frame;
  if (!run.push(input, sample)) {
    throw std::runtime_error(run.last_error());
  }
}

void print_poles(int frame, std::span<const float> heat) {
  constexpr int kWidth = kColumns / kStride;
  for (int cell = 0; cell < std::ssize(heat); ++cell) {
    if (const float value = heat[static_cast<std::size_t>(cell)]; value > kPoleHeat) {
      std::printf("frame %d: pole at row %d, column %d, heat %.2f\n", frame,
                  cell / kWidth * kStride, cell % kWidth * kStride, value);
    }
  }
}

void detect_poles(const char* features, const char* backbone, const char* heat_file) {
  neat::Run run = chain(neat::Model(features), neat::Model(backbone)).build();
  for (int frame = 0; frame < kFrames; ++frame) {
    const Sweep points = sweep(frame);
    push(run, "points", frame,
         {neat::Tensor::from_vector(points.points, {kMaxPillars, kPoints, kValues})});
    push(run, "cells", frame,
         {neat::Tensor::from_vector(points.cells, {kMaxPillars, 2}),
          neat::Tensor::from_vector(std::vector{points.count}, {1})});
  }
  std::ofstream file;
  if (heat_file != nullptr) {
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(heat_file, std::ios::binary);
  }
  for (int frame = 0; frame < kFrames; ++frame) {
    const neat::Mapping heat = run.pull_tensors("heat", 5000).at(0).map_read();
    print_poles(frame, {static_cast<const float*>(heat.data), heat.size_bytes / sizeof(float)});
    if (file.is_open()) {
      file.write(static_cast<const char*>(heat.data),
                 static_cast<std::streamsize>(heat.size_bytes));
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::fprintf(stderr,
                 "usage: %s build/models/pillar_features.tar.gz "
                 "build/models/pillar_backbone.tar.gz [HEAT_MAPS.bin]\n",
                 argv[0]);
    return 2;
  }
  try {
    detect_poles(argv[1], argv[2], argv[3]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
