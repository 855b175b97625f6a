#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/driver/op.h"
#include "runtime/model/manifest.h"
#include "runtime/model/onnx_model.h"

namespace mlasim {

/// How one compiled stage's operands map onto values of the ONNX twin.
struct Twin {
  struct Port {
    std::size_t operand = 0;
    std::string value; ///< Its name in the twin.
    /// The part of the operand that is not padding: dense, with its type and quantisation.
    TensorDesc window;
    Shape begin;
    Shape shape;                 ///< Of the same elements as the manifest's user sees them.
    Shape twin_shape;            ///< For an input: what one run of the twin takes.
    bool channels_first = false; ///< For an input: the twin wants its last axis second.
  };

  std::shared_ptr<OnnxModel> model;
  std::vector<Port> inputs;
  std::vector<Port> outputs; ///< Bytes that no port covers are zero.
  /// Manifest tensors that follow the stage's own inputs as operands. Where the twin cannot be cut
  /// between stages, the last stage computes all of it from the first one's inputs.
  std::vector<std::size_t> extra_inputs;
  std::int64_t runs = 1; ///< More than one if the twin takes the batch an item at a time.
  bool channels_last = false;

  /// Loads ONNX Runtime at first use.
  [[nodiscard]] OnnxSession& session() const;
};

/// A Twin for each compiled stage, by its step. Throws InputError if the twin does not fit.
std::map<std::size_t, std::shared_ptr<const Twin>>
bind_twin(const Manifest& manifest, const std::shared_ptr<OnnxModel>& onnx);

/// The shape of each of the twin's inputs for one run, and the runs that make a frame.
std::pair<std::vector<Shape>, std::int64_t> twin_input_shapes(const Manifest& manifest,
                                                              const OnnxModel& onnx);

/// NHWC to NCHW, for any number of axes above two.
Shape channels_first_shape(Shape shape);
Shape channels_last_shape(Shape shape);

/// Whether the twin keeps a tensor of the manifest's `shape` with its channels first; nothing if
/// the two are different tensors. Where both orders fit, an image is NCHW unless `channels_last`.
std::optional<bool> has_channels_first(const Shape& shape, const Shape& twin_shape,
                                       bool channels_last);

} // namespace mlasim
