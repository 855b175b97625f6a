#include "runtime/driver/letterbox.h"

#include <algorithm>
#include <cmath>

namespace mlasim {

PictureFit fit_picture(PictureSize source, PictureSize target, PreprocessParams::Fit fit,
                       bool centered) {
  const double across = static_cast<double>(target.width) / static_cast<double>(source.width);
  const double down = static_cast<double>(target.height) / static_cast<double>(source.height);
  if (fit == PreprocessParams::Fit::Stretch) {
    return {{target.width, 0, across}, {target.height, 0, down}};
  }
  const bool crop = fit == PreprocessParams::Fit::Crop;
  const double scale = crop ? std::max(across, down) : std::min(across, down);
  const auto place = [&](std::int64_t from, std::int64_t to) {
    const auto scaled = std::max<std::int64_t>(1, std::llround(static_cast<double>(from) * scale));
    return AxisFit{scaled, centered || crop ? (to - scaled) / 2 : 0, scale};
  };
  return {place(source.width, target.width), place(source.height, target.height)};
}

} // namespace mlasim
