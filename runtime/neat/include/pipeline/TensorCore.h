#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/TensorSemantic.h"
#include "pipeline/TensorStorage.h"
#include "pipeline/TensorTypes.h"

namespace cv {
class Mat;
}

namespace simaai::neat {

struct CvMatView;

enum class PlaneRole { Unknown = 0, Y, U, V, UV };

struct Plane {
  PlaneRole role = PlaneRole::Unknown;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides_bytes;
  int64_t byte_offset = 0;
};

struct Nv12View {
  int width = 0;
  int height = 0;
  const uint8_t* y = nullptr;
  int64_t y_stride = 0;
  const uint8_t* uv = nullptr;
  int64_t uv_stride = 0;
};

struct Nv12Mapped {
  Mapping mapping;
  Nv12View view;
};

struct I420View {
  int width = 0;
  int height = 0;
  const uint8_t* y = nullptr;
  int64_t y_stride = 0;
  const uint8_t* u = nullptr;
  int64_t u_stride = 0;
  const uint8_t* v = nullptr;
  int64_t v_stride = 0;
};

struct I420Mapped {
  Mapping mapping;
  I420View view;
};

/// Which of a stage's outputs a tensor is.
struct TensorRouteMeta {
  std::string stage_key;
  int logical_index = -1;
  int backend_output_index = -1;
  int route_slot = -1;
  int physical_index = -1;
  int memory_index = -1;
  int64_t physical_byte_offset = 0;
  std::string name;
  std::string backend_name;
  std::string segment_name;
};

/// A typed view of shared storage. Copying a Tensor shares its bytes; clone() does not.
struct Tensor {
  std::shared_ptr<TensorBuffer> storage;
  TensorDType dtype = TensorDType::UInt8;
  TensorLayout layout = TensorLayout::Unknown;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides_bytes; ///< Empty means row-major with no gaps.
  int64_t byte_offset = 0;
  std::vector<TensorAxisSemantic> axis_semantics;
  Device device{};
  Semantic semantic{};
  std::vector<Plane> planes;
  bool read_only = true;
  TensorRouteMeta route{};

  bool is_dense() const { return planes.empty(); }
  bool is_composite() const { return !is_dense(); }
  bool is_contiguous() const;
  bool has_axis_semantics() const noexcept { return !axis_semantics.empty(); }
  bool axis_semantics_match_shape() const noexcept {
    return !has_axis_semantics() || axis_semantics.size() == shape.size();
  }
  bool validate(std::string* err) const;
  std::string debug_string() const;

  const Plane* try_plane(PlaneRole role) const noexcept;
  bool has_plane(PlaneRole role) const noexcept { return try_plane(role) != nullptr; }
  const Plane& plane(PlaneRole role) const;

  /// Starts at `byte_offset`. Pays any invalidate that a device's write left owing.
  Mapping map(MapMode mode) const;
  Mapping map_read() const { return map(MapMode::Read); }
  Mapping map_write() const { return map(MapMode::Write); }
  Mapping view(MapMode mode = MapMode::Read) const { return map(mode); }
  Mapping view_read() const { return map(MapMode::Read); }

  /// For contiguous tensors in CPU memory; anything else throws.
  template <typename T> T* data_ptr() { return static_cast<T*>(first_element(true)); }
  template <typename T> const T* data_ptr() const {
    return static_cast<const T*>(first_element(false));
  }

  /// A writable copy in CPU memory, with no gaps. Tiles stay tiles.
  Tensor clone() const;
  // Each of these shares the bytes if they are already as asked, and copies them otherwise.
  Tensor contiguous() const;
  Tensor to(Device target) const;
  Tensor cpu() const;
  Tensor cvu() const;
  /// The MLA can read the CVU's memory, so only `force` asks for its own.
  Tensor mla(bool force = false) const;
  Tensor to_cpu_if_needed() const { return cpu(); }

  std::optional<Nv12Mapped> map_nv12_read() const;
  std::size_t nv12_required_bytes() const;
  bool copy_nv12_contiguous_to(uint8_t* dst, std::size_t dst_size) const;
  std::vector<uint8_t> copy_nv12_contiguous() const;

  std::optional<I420Mapped> map_i420_read() const;
  std::size_t i420_required_bytes() const;
  bool copy_i420_contiguous_to(uint8_t* dst, std::size_t dst_size) const;
  std::vector<uint8_t> copy_i420_contiguous() const;

  // The elements in row-major order. The copies refuse planes and tiles.
  std::size_t dense_bytes_tight() const;
  bool copy_dense_bytes_tight_to(uint8_t* dst, std::size_t dst_size) const;
  std::vector<uint8_t> copy_dense_bytes_tight() const;

  // The same for a dense tensor; for any other, the bytes as they are stored.
  bool copy_payload_bytes_to(uint8_t* dst, std::size_t dst_size) const;
  std::vector<uint8_t> copy_payload_bytes() const;

  // -1 where the tensor does not say.
  int width() const;
  int height() const;
  int channels() const;
  std::optional<ImageSpec::PixelFormat> image_format() const;
  bool is_nv12() const { return image_format() == ImageType::NV12; }
  bool is_i420() const { return image_format() == ImageType::I420; }

  static Tensor from_text(std::string_view text);
  std::string to_text() const;

  static Tensor from_cv_mat(const cv::Mat& mat, ImageSpec::PixelFormat fmt = ImageType::BGR,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_cv_mat(const cv::Mat& mat, TensorMemory memory);
  [[deprecated("pass a TensorMemory, or call from_cv_mat_view")]] static Tensor
  from_cv_mat(const cv::Mat& mat, ImageSpec::PixelFormat fmt, bool read_only);
  /// Shares the matrix's pixels.
  static Tensor from_cv_mat_view(const cv::Mat& mat, ImageSpec::PixelFormat fmt = ImageType::BGR,
                                 bool read_only = true);
  std::optional<CvMatView> map_cv_mat_view(ImageSpec::PixelFormat desired) const;
  cv::Mat to_cv_mat_copy(ImageSpec::PixelFormat desired) const;

  static Tensor from_vector(const std::vector<float>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_vector(const std::vector<uint8_t>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_vector(const std::vector<int8_t>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_vector(const std::vector<uint16_t>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_vector(const std::vector<int16_t>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);
  static Tensor from_vector(const std::vector<int32_t>& data, std::vector<int64_t> shape,
                            TensorMemory memory = TensorMemory::EV74);

private:
  void* first_element(bool for_writing) const;
};

} // namespace simaai::neat

// The package defines this for programs, which expect Neat's headers to bring cv::Mat along.
#ifdef SIMA_WITH_OPENCV
#include "pipeline/TensorOpenCV.h"
#endif
