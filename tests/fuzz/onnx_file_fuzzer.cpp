#include "runtime/model/manifest_writer.h"
#include "runtime/model/twin.h"
#include "tests/fuzz/fuzz.h"

/// It cuts out the graph that a session would run, but opens none, since ONNX Runtime is not this
/// project's parser.
void read_input(std::string_view bytes) {
  using namespace mlasim;
  const Weights weights = bytes.size() % 3 == 0 ? Weights::Skip : Weights::Read;
  const std::shared_ptr<OnnxModel> model = parse_onnx({Blob::copy_of(bytes)}, "fuzz", {}, weights);
  if (weights == Weights::Read) {
    model->with_outputs({{.name = "cut", .from = model->outputs().front().name}});
    model->self_contained();
  }
  ModelOutline outline = outline_of(*model, "fuzz", {});
  outline.tessellated = bytes.size() % 2 == 0;
  (void)bind_twin(parse_manifest(write_manifest(outline), "fuzz"), model);
}
