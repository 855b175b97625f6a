#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/model/onnx_model.h"

namespace mlasim {

/// A value's shape and its element type, as ONNX numbers them.
struct ValueType {
  Shape shape;
  int element_type = 0;
};

class RuntimeSession : public OnnxSession {
public:
  /// Runs once on zeros of these shapes. An output that is no tensor has the element type 0.
  virtual std::vector<ValueType> output_types(const std::vector<Shape>& input_shapes) = 0;
};

/// Loads ONNX Runtime if need be, and gives it a serialised model. Throws an InputError that names
/// `source`.
std::unique_ptr<RuntimeSession> open_session(const std::string& model, const std::string& source,
                                             std::vector<std::string> inputs,
                                             std::vector<std::string> outputs, bool optimise);

} // namespace mlasim
