#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/driver/op.h"
#include "runtime/model/onnx_model.h"

namespace mlasim {

inline constexpr std::uint64_t kMaxSampleBytes = 2ULL << 30U;

/// The file itself, or a folder's files in order of name. Throws InputError if there are none.
std::vector<std::filesystem::path> sample_files(const std::filesystem::path& path);

/// One sample file as FP32 items of `shape`, end to end: a .npy array, raw FP32 (.bin, .raw) or a
/// picture, which is preprocessed as on the chip. Images are NHWC; a .npy may also have them as
/// NCHW. Throws InputError.
std::vector<float> read_sample(const std::filesystem::path& path, const Shape& shape,
                               bool channels_last, const PreprocessParams& preprocess);

struct NumpyArray {
  Shape shape;
  std::vector<float> values;
};

/// Throws an InputError that gives the cause alone.
NumpyArray parse_numpy(std::string_view bytes);

/// What the picture plugin exports as `mlasim_decode_picture`. It fills `rgb`, and gives false if
/// the bytes are no picture.
using DecodePicture = bool(std::string_view bytes, OnnxTensor& rgb);

} // namespace mlasim
