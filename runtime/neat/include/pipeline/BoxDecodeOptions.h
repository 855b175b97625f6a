#pragma once

#include "pipeline/BoxDecodeType.h"
#include "pipeline/SuperPointTypes.h"

namespace simaai::neat {

/// A figure left at 0 takes the model's, if the decoder is given a model.
struct BoxDecodeOptions {
  explicit BoxDecodeOptions(BoxDecodeType type) : decode_type(type) {}

  BoxDecodeType decode_type;
  double detection_threshold = 0.0;
  double nms_iou_threshold = 0.0;
  int top_k = 0;
  SuperPointOptions superpoint;
};

} // namespace simaai::neat
