#pragma once

#include <vector>

#include "pipeline/BoxDecodeOptions.h"
#include "pipeline/DetectionTypes.h"
#include "pipeline/FeatureTypes.h"
#include "pipeline/GraphOptions.h"

namespace simaai::neat {

class Model;

/// One part of a model's route, run to its end. Results are in CPU memory, and carry the picture's
/// geometry on in semantic.preprocess. A bundle is taken as several frames.
namespace stages {

struct BoxDecodeOptions : neat::BoxDecodeOptions {
  using neat::BoxDecodeOptions::BoxDecodeOptions;
};

TensorList Tensors(const Sample& sample);

/// One tensor for each picture.
TensorList Preproc(const std::vector<cv::Mat>& inputs, const Model& model);
/// One tensor for each region. What lies outside its picture has the pad value.
TensorList Preproc(const std::vector<cv::Mat>& inputs, const Model& model,
                   const std::vector<PreprocessRoi>& rois);
TensorList Infer(const TensorList& inputs, const Model& model);
TensorList MLA(const TensorList& inputs, const Model& model);
TensorList Postprocess(const TensorList& inputs, const Model& model);

Sample Preproc(const Sample& inputs, const Model& model);
Sample Infer(const Sample& inputs, const Model& model);
Sample MLA(const Sample& inputs, const Model& model);
Sample Postprocess(const Sample& inputs, const Model& model);

Sample BoxDecode(const Sample& inputs, const Model& model, const BoxDecodeOptions& opt);
BoxDecodeResultList BoxDecodeResults(const Sample& inputs, const Model& model,
                                     const BoxDecodeOptions& opt);
/// Throws: the decoder is not modelled.
FeaturePointTensorList SuperPointResults(const Sample& inputs, const Model& model,
                                         const BoxDecodeOptions& opt);

} // namespace stages
} // namespace simaai::neat
