#include <gtest/gtest.h>

#include <cstring>

#include "pipeline/DetectionTypes.h"
#include "pipeline/FeatureTypes.h"
#include "tests/support/test_support.h"

namespace simaai::neat {
namespace {

using mlasim::testing::thrown_message;
using Bytes = std::vector<std::uint8_t>;
using Floats = std::vector<float>;

template <typename... Values> void append(Bytes& bytes, Values... values) {
  const auto one = [&](auto value) {
    bytes.resize(bytes.size() + sizeof value);
    std::memcpy(bytes.data() + bytes.size() - sizeof value, &value, sizeof value);
  };
  (one(values), ...);
}

Tensor tensor_of(const Bytes& bytes) {
  return Tensor::from_vector(bytes, {std::ssize(bytes)}, TensorMemory::CPU);
}

Floats floats_of(const Tensor& tensor) {
  const auto* first = tensor.data_ptr<float>();
  return {first, first + tensor.dense_bytes_tight() / sizeof(float)};
}

/// An empty box, then one that reaches outside a 100x100 picture.
Bytes two_boxes(std::uint32_t count = 2) {
  Bytes bytes;
  append(bytes, count, 5, 5, 0, 9, 0.25F, 1, -10, 90, 30, 30, 0.75F, 3);
  return bytes;
}

TEST(BoxPayload, ReadsTheWorkedExample) {
  const Bytes bytes{1, 0, 0,    0, 0x0a, 0, 0, 0, 0x14, 0,    0, 0, 0x1e, 0,
                    0, 0, 0x28, 0, 0,    0, 0, 0, 0,    0x3f, 2, 0, 0,    0};
  EXPECT_EQ(floats_of(decode_bbox({tensor_of(bytes)}).at(0)), (Floats{10, 20, 40, 60, 0.5, 2}));
}

TEST(BoxPayload, StrictThrowsWhereLenientTrims) {
  EXPECT_EQ(floats_of(boxes_to_tensor(parse_bbox_bytes(two_boxes(7), 100, 100, 0, false))),
            (Floats{0, 90, 20, 100, 0.75, 3}));
  EXPECT_EQ(parse_bbox_bytes(two_boxes(), 0, 0, 2, true).size(), 2U);
  EXPECT_TRUE(parse_bbox_bytes(Bytes(27), 0, 0, 0, false).empty());
  EXPECT_CONTAINS(thrown_message([] { parse_bbox_bytes(Bytes(27), 0, 0, 0, true); }), "too small");
  EXPECT_CONTAINS(thrown_message([] { parse_bbox_bytes(two_boxes(3), 0, 0, 0, true); }),
                  "capacity");
  EXPECT_CONTAINS(thrown_message([] { parse_bbox_bytes(two_boxes(), 0, 0, 1, true); }), "topk");
}

TEST(BoxPayload, PosesAndMasksStayWithTheirBoxes) {
  Bytes poses = two_boxes();
  for (std::uint32_t point = 0; point < 2 * kDecodedPoseKeypoints; ++point) {
    append(poses, point, 100 + point, 0.5F);
  }
  const PoseDecodeTensors pose = decode_pose_tensor(tensor_of(poses));
  ASSERT_EQ(pose.keypoints.shape, (std::vector<std::int64_t>{1, 17, 3}));
  EXPECT_EQ(floats_of(pose.keypoints).at(4), 118);

  Bytes masks = two_boxes();
  masks.insert(masks.end(), 25600, 1);
  masks.insert(masks.end(), 25600, 2);
  Tensor tagged = tensor_of(masks);
  tag_detection_format(tagged, "bbox-seg");
  EXPECT_EQ(decode_segmentation({tagged}).at(0).masks.copy_payload_bytes(), Bytes(25600, 2));
  EXPECT_CONTAINS(thrown_message([&] { decode_pose({tagged}); }), "format mismatch");
  EXPECT_CONTAINS(thrown_message([&] { decode_pose({tensor_of(two_boxes())}); }), "payload size");
}

TEST(FeaturePayload, ReadsItsSectionsAndRefusesBadOnes) {
  FeaturePointsHeaderV1 header{.total_bytes = 100,
                               .count = 1,
                               .capacity = 2,
                               .descriptor_dim = 1,
                               .keypoints_offset = 68,
                               .keypoints_stride = 8,
                               .scores_offset = 84,
                               .scores_stride = 4,
                               .descriptors_offset = 92,
                               .descriptor_stride = 4};
  const auto decode = [&] {
    Bytes bytes;
    append(bytes, header, 1.F, 2.F, 3.F, 4.F, 0.5F, 0.25F, 7.F, 8.F);
    return decode_superpoint({tensor_of(bytes)}).at(0);
  };
  EXPECT_EQ(floats_of(decode().keypoints), (Floats{1, 2}));
  EXPECT_EQ(floats_of(decode().scores), Floats{0.5});
  EXPECT_EQ(floats_of(decode().descriptors), Floats{7});
  header.scores_offset = 80;
  EXPECT_CONTAINS(thrown_message(decode), "overlap");
  header.capacity = header.keypoints_stride = ~0U;
  EXPECT_CONTAINS(thrown_message(decode), "out of bounds");
}

} // namespace
} // namespace simaai::neat
