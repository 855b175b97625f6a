#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "pipeline/Sample.h"
#include "runtime/neat/src/tensor/packing.h"

// What the readers of box and feature payloads share.
namespace simaai::neat::internal {

using Bytes = std::vector<std::uint8_t>;

/// The caller has checked the bounds.
template <typename Value> Value read_at(const Bytes& bytes, std::size_t offset) {
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// A zeroed CPU tensor. Unlike from_vector, it allows no rows at all.
inline Tensor rows_tensor(TensorDType dtype, std::size_t rows, mlasim::Shape row_shape) {
  Tensor tensor;
  tensor.dtype = dtype;
  tensor.shape = std::move(row_shape);
  tensor.shape.insert(tensor.shape.begin(), static_cast<std::int64_t>(rows));
  return mlasim::packed_in(tensor, make_cpu_owned_storage(tensor.dense_bytes_tight()));
}

/// Applies `decode` to each tensor; an error says which one it was.
template <typename Decode>
auto decode_each(const char* caller, const TensorList& tensors, Decode decode) {
  std::vector<decltype(decode(tensors.front()))> results;
  for (const Tensor& tensor : tensors) {
    try {
      results.push_back(decode(tensor));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::string(caller) + ": input tensor " +
                               std::to_string(results.size()) + ": " + error.what());
    }
  }
  return results;
}

/// Calls `tag(tensor, format)` for each sample in the tree that holds exactly one tensor.
template <typename Tag> void tag_lone_tensors(Sample& sample, Tag tag) {
  if (sample.tensors.size() == 1) {
    tag(sample.tensors.front(), sample.payload_tag.empty() ? sample.format : sample.payload_tag);
  }
  for (Sample& field : sample.fields) {
    tag_lone_tensors(field, tag);
  }
}

} // namespace simaai::neat::internal
