#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/SuperPointTypes.h"
#include "pipeline/Tensor.h"

// Readers of SuperPoint payloads.
namespace simaai::neat {

struct Sample;

inline constexpr char kFeatureFormatPointsV1[] = "FEATURE_POINTS_V1";
inline constexpr char kFeatureFormatLegacyA65V0[] = "FEATURE_POINTS_LEGACY_A65_V0";
inline constexpr std::uint32_t kFeaturePointsMagicV1 = 0x31565046; ///< "FPV1".

enum class FeatureValueDType : std::uint8_t { Int8 = 1, BFloat16, Float32 };
enum class FeaturePointsLayout : std::uint8_t { StructureOfArrays = 1 };

/// The payload's first 68 bytes. Offsets and strides are in bytes.
struct FeaturePointsHeaderV1 {
  std::uint32_t magic = kFeaturePointsMagicV1;
  std::uint16_t version = 1;
  std::uint16_t header_bytes = sizeof(FeaturePointsHeaderV1);
  std::uint32_t total_bytes = 0;
  std::uint32_t count = 0;
  std::uint32_t capacity = 0;
  std::uint16_t descriptor_dim = 0;
  std::uint8_t coordinate_dtype = static_cast<std::uint8_t>(FeatureValueDType::Float32);
  std::uint8_t score_dtype = coordinate_dtype;
  std::uint8_t descriptor_dtype = coordinate_dtype;
  std::uint8_t layout = static_cast<std::uint8_t>(FeaturePointsLayout::StructureOfArrays);
  std::uint16_t flags = 0;
  std::uint32_t keypoints_offset = 0;
  std::uint32_t keypoints_stride = 0;
  std::uint32_t scores_offset = 0;
  std::uint32_t scores_stride = 0;
  std::uint32_t descriptors_offset = 0;
  std::uint32_t descriptor_stride = 0;
  std::uint32_t reserved[4]{};
};

struct FeaturePointTensors {
  Tensor keypoints;   ///< [N,2]
  Tensor scores;      ///< [N]
  Tensor descriptors; ///< [N,descriptor_dim]
};
using FeaturePointTensorList = std::vector<FeaturePointTensors>;

FeaturePointTensors decode_superpoint_tensor(const Tensor& tensor);
FeaturePointTensorList decode_superpoint(const TensorList& tensors);

void tag_feature_format(Tensor& tensor, std::string format);
std::string read_feature_format(const Tensor& tensor);
void tag_feature_format_in_sample(Sample& sample);

} // namespace simaai::neat
