#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace simaai::neat {

/// mlasim decodes YoloV8, YoloV9 (the same head) and YoloV26. A build refuses the others.
enum class BoxDecodeType : std::int32_t {
  Unspecified = 0,
  Yolo,
  YoloV5,
  YoloV5Seg,
  YoloV7,
  YoloV7Seg,
  YoloV8,
  YoloV8Seg,
  YoloV8Pose,
  YoloV9,
  YoloV9Seg,
  YoloV10,
  YoloV10Seg,
  Detr,
  EffDet,
  RcnnStage1,
  Centernet,
  YoloV26,
  YoloV26Pose,
  YoloV26Seg,
  YoloV6,
  YoloX,
  Ssd,
  SuperPoint,
};

/// How the heads are ordered, and whether their scores have been through a sigmoid.
enum class BoxDecodeTypeOption : std::int32_t {
  Auto = 0,
  PackedPerHead,
  InterleavedByHead,
  GroupedByRole,
  Split3Interleaved,
  Split3Grouped,
  InterleavedByHeadProbability,
  InterleavedByHeadLogit,
  GroupedByRoleProbability,
  GroupedByRoleLogit,
};

enum class BoxDecodeSourceStorage : std::int32_t { DenseHwc = 0, PackedCBlock };

namespace internal {

/// The first token stands for any value outside the enumeration.
template <typename Enum, std::size_t Count>
constexpr const char* token_of(Enum value, const std::array<const char*, Count>& tokens) {
  const auto index = static_cast<std::size_t>(value);
  return tokens[index < Count ? index : 0];
}

} // namespace internal

constexpr const char* box_decode_source_storage_token(BoxDecodeSourceStorage storage) {
  return internal::token_of(storage, std::array{"dense-hwc", "packed-cblock"});
}

constexpr const char* box_decode_type_token(BoxDecodeType type) {
  return internal::token_of(
      type, std::array{"unspecified", "yolo",      "yolov5",      "yolov5-seg",  "yolov7",
                       "yolov7-seg",  "yolov8",    "yolov8-seg",  "yolov8-pose", "yolov9",
                       "yolov9-seg",  "yolov10",   "yolov10-seg", "detr",        "effdet",
                       "rcnn-stage1", "centernet", "yolo26",      "yolo26-pose", "yolo26-seg",
                       "yolov6",      "yolox",     "ssd",         "superpoint"});
}

constexpr const char* box_decode_type_option_token(BoxDecodeTypeOption option) {
  return internal::token_of(
      option, std::array{"auto", "packed-per-head", "interleaved-by-head", "grouped-by-role",
                         "split3-interleaved", "split3-grouped", "interleaved-by-head-probability",
                         "interleaved-by-head-logit", "grouped-by-role-probability",
                         "grouped-by-role-logit"});
}

constexpr bool box_decode_type_is_yolo_family(BoxDecodeType type) {
  return std::string_view(box_decode_type_token(type)).starts_with("yolo");
}

constexpr bool box_decode_type_is_ssd_family(BoxDecodeType type) {
  return type == BoxDecodeType::Ssd;
}

constexpr bool box_decode_type_is_segmentation(BoxDecodeType type) {
  return std::string_view(box_decode_type_token(type)).ends_with("-seg");
}

constexpr bool box_decode_type_is_pose(BoxDecodeType type) {
  return std::string_view(box_decode_type_token(type)).ends_with("-pose");
}

/// The heads that mlasim's decoder needs.
constexpr const char* box_decode_type_contract_summary(BoxDecodeType type) {
  switch (type) {
  case BoxDecodeType::YoloV8:
  case BoxDecodeType::YoloV9:
    return "for each grid, a box head of 64 channels and a head of class scores";
  case BoxDecodeType::YoloV26:
    return "for each grid, a box head of 4 channels and a head of class logits";
  default:
    return "not modelled by mlasim";
  }
}

} // namespace simaai::neat
