#pragma once

#include "model/PreprocessPlan.h"
#include "runtime/driver/letterbox.h"
#include "runtime/neat/src/nodes/node_recipe.h"

namespace simaai::neat::internal {

/// Neat's default capacity for pictures.
inline constexpr mlasim::PictureSize kLargestPicture{1920, 1080};

/// The pictures that a preprocessing job accepts.
struct PictureInput {
  mlasim::PixelFormat format = mlasim::PixelFormat::None; ///< None accepts any.
  mlasim::PictureSize largest = kLargestPicture;
  std::int64_t max_depth = 3;
  bool exact = false;     ///< No other size than `largest` will do.
  std::int64_t batch = 1; ///< Pictures in one tensor.
  bool of_model = true;   ///< Otherwise it is a closed element, not Neat, that checks the size.

  /// The largest one, which sizes the job's buffers.
  [[nodiscard]] TensorDesc desc() const;
};

mlasim::PreprocessParams::Fit to_fit(ResizeMode mode);
const char* name_of(mlasim::PreprocessParams::Fit fit);

/// One value for every channel, or one for each.
std::array<float, 3> three_of(const char* field, const std::vector<float>& values);

/// Throws NeatError, in the name of `who`, for values that no kernel takes.
void set_sampling(const std::string& who, const std::string& scaling_type, int pad_value,
                  mlasim::PreprocessParams& params);

/// `output` may be quantised and tiled.
JobPtr preprocess_job(const PictureInput& input, const mlasim::PreprocessParams& params,
                      const TensorDesc& output);

/// The first op of `job` is the preprocessing, of its first input.
NodeRecipe picture_recipe(const PictureInput& input, const JobPtr& job);

/// What that job does to a picture of this size.
PreprocessRuntimeMeta geometry_of(const mlasim::JobProgram& job, mlasim::PictureSize source);

} // namespace simaai::neat::internal
