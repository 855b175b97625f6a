#include "runtime/model/onnx_model.h"

#include <algorithm>

#include "runtime/model/plugin.h"
#include "runtime/support/files.h"

namespace mlasim {

bool OnnxValue::fixed() const {
  return ranked && std::ranges::all_of(shape, [](std::int64_t extent) { return extent >= 0; });
}

std::shared_ptr<OnnxModel> parse_onnx(std::string_view bytes, const std::string& source,
                                      const std::filesystem::path& folder) {
  auto* parse =
      reinterpret_cast<ParseOnnx*>(plugin_symbol("libmlasim_onnx.so", "mlasim_parse_onnx"));
  return std::shared_ptr<OnnxModel>(parse(bytes, source, folder));
}

std::shared_ptr<OnnxModel> read_onnx(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kMaxOnnxBytes);
  return parse_onnx(bytes, path, std::filesystem::absolute(path).parent_path());
}

} // namespace mlasim
