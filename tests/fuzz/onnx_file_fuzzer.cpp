#include <onnx/defs/schema.h>

#include "firmware_stubs/onnx/runtime_session.h"
#include "runtime/model/manifest_writer.h"
#include "runtime/model/twin.h"
#include "tests/fuzz/fuzz.h"

namespace mlasim {

extern "C" ParseOnnx mlasim_parse_onnx;

// NOLINTBEGIN(performance-unnecessary-value-param): the real function moves from them.
std::unique_ptr<RuntimeSession> open_session(const std::string& /*model*/,
                                             const std::string& source,
                                             std::vector<std::string> /*inputs*/,
                                             std::vector<std::string> /*outputs*/,
                                             bool /*optimise*/) {
  throw InputError(source + ": ONNX Runtime is left out of the fuzzer");
}
// NOLINTEND(performance-unnecessary-value-param)

} // namespace mlasim

void read_input(std::string_view bytes) {
  using namespace mlasim;
  onnx::OpSchemaRegistry::Schema("Conv"); // Registers the operators once, not in every child.
  const std::shared_ptr<OnnxModel> model(
      mlasim_parse_onnx(bytes, "fuzz", {}, bytes.size() % 3 == 0 ? Weights::Read : Weights::Skip));
  ModelOutline outline = outline_of(*model, "fuzz", {});
  outline.tessellated = bytes.size() % 2 == 0;
  (void)bind_twin(parse_manifest(write_manifest(outline), "fuzz"), model)
      .begin()
      ->second->session();
}
