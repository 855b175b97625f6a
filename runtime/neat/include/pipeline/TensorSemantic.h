#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What a tensor's numbers stand for.
namespace simaai::neat {

struct ImageSpec {
  enum class PixelFormat { RGB = 0, BGR, GRAY8, NV12, I420, UNKNOWN };

  PixelFormat format = PixelFormat::UNKNOWN;
  std::string color_space;
};
using ImageType = ImageSpec::PixelFormat;

struct AudioSpec {
  int sample_rate = 0;
  int channels = 0;
  bool interleaved = true;
};

struct TokensSpec {
  int vocab_size = 0;
};

struct TextSpec {
  std::string encoding = "utf-8";
};

struct EncodedSpec {
  enum class Codec { H264 = 0, H265, RTP_H264, RTP_H265, JPEG, UNKNOWN };

  Codec codec = Codec::UNKNOWN;
};

struct ByteStreamSpec {
  enum class ByteFormat { Raw = 0 };

  ByteFormat format = ByteFormat::Raw;
  std::string description;
};
using ByteFormat = ByteStreamSpec::ByteFormat;

/// Here a scale is the distance between two codes, the reciprocal of a manifest's scale.
struct QuantSpec {
  float scale = 1.0F;
  int32_t zero_point = 0;
  int axis = -1; ///< The axis that `scales` and `zero_points` run along, if they are set.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

struct TessSpec {
  std::vector<int64_t> slice_shape;
  std::string format;
  std::vector<int> axes;
  /// Above 0, the bytes really are tiles and take this much room. At 0 the rest is only a label.
  std::uint64_t storage_bytes = 0;

  void set_slice_shape(std::vector<int64_t> shape) { slice_shape = std::move(shape); }
};

struct DetectionSpec {
  std::string format;
};

struct FeatureSpec {
  std::string format;
};

struct PreprocessRoi {
  int batch_index = 0;
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// Takes a point of the model's input back to the source picture.
struct PreprocessAffine {
  double m00 = 1.0;
  double m01 = 0.0;
  double m02 = 0.0;
  double m10 = 0.0;
  double m11 = 1.0;
  double m12 = 0.0;
};

/// What preprocessing did to one frame. Sizes are in pixels.
struct PreprocessRuntimeMeta {
  int original_width = 0;
  int original_height = 0;
  int resized_width = 0; ///< With the padding.
  int resized_height = 0;
  int scaled_width = 0; ///< Without it.
  int scaled_height = 0;
  int pad_left = 0;
  int pad_right = 0;
  int pad_top = 0;
  int pad_bottom = 0;
  std::string resize_mode;
  std::string color_in;
  std::string color_out;
  std::vector<int> axis_perm;
  bool normalize = false;
  bool quantize = false;
  bool tessellate = false;

  double affine_m00 = 1.0;
  double affine_m01 = 0.0;
  double affine_m02 = 0.0;
  double affine_m10 = 0.0;
  double affine_m11 = 1.0;
  double affine_m12 = 0.0;
  double affine_scale_x = 1.0;
  double affine_scale_y = 1.0;
  double affine_offset_x = 0.0;
  double affine_offset_y = 0.0;

  bool roi_list_enabled = false;
  std::vector<PreprocessRoi> rois;
  int roi_input_batch_size = 0;
  int roi_source_width = 0;
  int roi_source_height = 0;
  int roi_source_stride_bytes = 0;
  int roi_pad_value = 0;
  int roi_capacity = 0;
  int roi_valid_count = 0;
  int roi_input_count = 0;
  int roi_dropped_invalid = 0;
  int roi_dropped_overflow = 0;
  std::vector<PreprocessAffine> roi_affines;

  bool has_axis_perm() const noexcept { return !axis_perm.empty(); }
  bool has_roi_list() const noexcept { return roi_list_enabled || !rois.empty(); }
};

struct Semantic {
  std::optional<ImageSpec> image;
  std::optional<AudioSpec> audio;
  std::optional<TokensSpec> tokens;
  std::optional<TextSpec> text;
  std::optional<ByteStreamSpec> byte_stream;
  std::optional<TessSpec> tess;
  std::optional<EncodedSpec> encoded;
  std::optional<QuantSpec> quant;
  std::optional<DetectionSpec> detection;
  std::optional<FeatureSpec> feature;
  std::optional<PreprocessRuntimeMeta> preprocess;
};

} // namespace simaai::neat
