#include "firmware_stubs/kernels/tensor_kernels.h"

#include <array>
#include <vector>

#include "firmware_stubs/kernels/element_loops.h"
#include "firmware_stubs/kernels/numerics.h"

namespace mlasim {
namespace {

/// A tensor's quantisation as the loops take it. Per-channel values are repeated over several
/// pixels, so that few channels still fill whole vectors.
class ScalingTable {
public:
  enum class Factor : std::uint8_t { Scale, Step };

  ScalingTable(const TensorDesc& codes, Factor factor) {
    const auto factor_of = [factor](const Quantization& channel) {
      const auto scale = static_cast<float>(channel.scale);
      return factor == Factor::Scale ? scale : 1.0F / scale;
    };
    const std::size_t channels = codes.quantization.size();
    if (channels == 1) {
      factor_ = factor_of(codes.quantization.front());
      zero_point_ = codes.quantization.front().zero_point;
    } else if (channels > 1) {
      for (const Quantization& channel : codes.quantization) {
        factors_.push_back(factor_of(channel));
        zero_points_.push_back(channel.zero_point);
      }
      while (factors_.size() < kPeriod) {
        repeat(factors_);
        repeat(zero_points_);
      }
    }
  }

  /// Calls `loop` with runs that each start at the first channel.
  template <typename Loop> void for_each_run(TensorIn from, TensorOut to, Loop loop) const {
    const std::size_t count = from.desc.elements();
    if (factors_.empty()) {
      loop(ElementRun{from.bytes.data(), to.bytes.data(), count}, Scaling{&factor_, &zero_point_});
      return;
    }
    const std::size_t from_size = element_bytes(from.desc.dtype);
    const std::size_t to_size = element_bytes(to.desc.dtype);
    for (std::size_t first = 0; first < count; first += factors_.size()) {
      loop(ElementRun{&from.bytes[first * from_size], &to.bytes[first * to_size],
                      std::min(factors_.size(), count - first)},
           Scaling{factors_.data(), zero_points_.data(), true});
    }
  }

private:
  static constexpr std::size_t kPeriod = 1024;

  template <typename T> static void repeat(std::vector<T>& values) {
    const std::size_t size = values.size();
    values.resize(2 * size);
    std::copy_n(values.data(), size, values.data() + size);
  }

  float factor_ = 1;
  std::int32_t zero_point_ = 0;
  std::vector<float> factors_;
  std::vector<std::int32_t> zero_points_;
};

/// A dense tensor between two kernels.
struct Temporary {
  Temporary(TensorDesc like, DType dtype) : desc(std::move(like)) {
    desc.dtype = dtype;
    desc.tiling.reset();
    bytes.resize(desc.bytes());
  }

  [[nodiscard]] TensorIn in() const { return {desc, bytes}; }
  TensorOut out() { return {desc, bytes}; }

  TensorDesc desc;
  std::vector<std::byte> bytes;
};

template <typename From, typename To> void cast_each(ElementRun run) {
  for (std::size_t i = 0; i < run.count; ++i) {
    store_element(run.to, i, static_cast<To>(load_element<From>(run.from, i)));
  }
}

} // namespace

void quantize(TensorIn from, TensorOut to, Rounding rounding) {
  if (from.desc.dtype != DType::Float32) {
    Temporary floats(from.desc, DType::Float32);
    cast(from, floats.out());
    return quantize(floats.in(), to, rounding);
  }
  ScalingTable(to.desc, ScalingTable::Factor::Scale)
      .for_each_run(from, to, [&](ElementRun run, const Scaling& scaling) {
        quantize_elements(run, to.desc.dtype, scaling, rounding);
      });
}

void dequantize(TensorIn from, TensorOut to) {
  if (to.desc.dtype != DType::Float32) {
    Temporary floats(to.desc, DType::Float32);
    dequantize(from, floats.out());
    return cast(floats.in(), to);
  }
  ScalingTable(from.desc, ScalingTable::Factor::Step)
      .for_each_run(from, to, [&](ElementRun run, const Scaling& scaling) {
        dequantize_elements(run, from.desc.dtype, scaling);
      });
}

void cast(TensorIn from, TensorOut to) {
  const ElementRun run{from.bytes.data(), to.bytes.data(), from.desc.elements()};
  const DType source = from.desc.dtype;
  const DType target = to.desc.dtype;
  if (source == target) {
    std::copy_n(run.from, from.desc.bytes(), run.to);
  } else if (source == DType::Float32) {
    target == DType::BFloat16 ? narrow_to_bf16(run) : cast_each<float, double>(run);
  } else if (target == DType::Float32) {
    source == DType::BFloat16 ? widen_from_bf16(run) : cast_each<double, float>(run);
  } else {
    Temporary floats(from.desc, DType::Float32);
    cast(from, floats.out());
    cast(floats.in(), to);
  }
}

void slice(TensorIn from, TensorOut to, const Shape& begin) {
  const Shape& whole = from.desc.shape;
  const Shape& box = to.desc.shape;
  if (to.desc.elements() == 0) {
    return;
  }
  std::vector<std::int64_t> steps(whole.size());
  const std::byte* source = from.bytes.data();
  const auto element = static_cast<std::int64_t>(element_bytes(from.desc.dtype));
  std::int64_t step = element;
  for (std::size_t axis = whole.size(); axis-- > 0; step *= whole[axis]) {
    steps[axis] = step;
    source += begin[axis] * step;
  }
  // The innermost axis that is cut, with the uncut ones inside it, is one run of bytes.
  std::size_t outer = whole.size();
  std::int64_t run = element;
  while (outer > 0) {
    --outer;
    run *= box[outer];
    if (box[outer] != whole[outer]) {
      break;
    }
  }
  std::vector<std::int64_t> position(outer);
  std::int64_t offset = 0;
  const std::byte* const end = to.bytes.data() + to.desc.bytes();
  for (std::byte* target = to.bytes.data(); target != end; target += run) {
    std::memcpy(target, source + offset, run);
    for (std::size_t axis = outer; axis-- > 0;) {
      offset += steps[axis];
      if (++position[axis] < box[axis]) {
        break;
      }
      offset -= steps[axis] * box[axis];
      position[axis] = 0;
    }
  }
}

void convert(TensorIn from, TensorOut to, Rounding rounding) {
  const DType source = from.desc.dtype;
  const DType target = to.desc.dtype;
  if (from.desc.tiling) {
    if (source == target && !to.desc.tiling) {
      return detessellate(from, to);
    }
    Temporary dense(from.desc, source);
    detessellate(from, dense.out());
    return convert(dense.in(), to, rounding);
  }
  if (to.desc.tiling) {
    if (source == target) {
      return tessellate(from, to);
    }
    Temporary dense(to.desc, target);
    convert(from, dense.out(), rounding);
    return tessellate(dense.in(), to);
  }
  if (source == target || (!is_integer(source) && !is_integer(target))) {
    return cast(from, to);
  }
  if (!is_integer(source)) {
    return quantize(from, to, rounding);
  }
  if (!is_integer(target)) {
    return dequantize(from, to);
  }
  Temporary floats(from.desc, DType::Float32);
  dequantize(from, floats.out());
  quantize(floats.in(), to, rounding);
}

} // namespace mlasim
