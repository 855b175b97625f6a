#include "firmware_stubs/tiled/dram_matrix.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>
#include <functional>

#include "runtime/tiled/kernel_program.h"

namespace mlasim {

using tiled::Index;

DramMatrix::Side::Side(const tiled::Extents& shape, const tiled::Axes& axes) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const Index extent = shape[*axis];
    const Index step =
        std::accumulate(shape.begin() + *axis + 1, shape.end(), Index{1}, std::multiplies<>());
    size_ *= extent;
    if (!axes_.empty() && axes_.back().extent * axes_.back().step == step) {
      axes_.back().extent *= extent;
    } else if (extent > 1) {
      axes_.push_back({extent, step});
    }
  }
}

Index DramMatrix::Side::within(Index first, Index count) const {
  return std::clamp<Index>(size_ - first, 0, count);
}

Index DramMatrix::Side::offset(Index index) const {
  Index elements = 0;
  for (const Axis axis : axes_) {
    elements += index % axis.extent * axis.step;
    index /= axis.extent;
  }
  return elements;
}

Index DramMatrix::Side::adjacent() const {
  return !axes_.empty() && axes_.front().step == 1 ? axes_.front().extent : 1;
}

DramMatrix::DramMatrix(const tiled::Declaration::Tensor& tensor)
    : rows_(tensor.shape, tensor.row_axes), columns_(tensor.shape, tensor.column_axes),
      element_size_(static_cast<Index>(element_bytes(dtype_of(tensor.type)))) {}

DramMatrix::Traffic DramMatrix::traffic(const tiled::Subgroup::Move& move,
                                        Index vector_bytes) const {
  if (move.row < 0 || move.column < 0) {
    throw std::out_of_range(
        fmt::format("a transfer starts at row {}, column {}", move.row, move.column));
  }
  const Index rows = rows_.within(move.row, move.tile.rows);
  const Index columns = columns_.within(move.column, move.tile.columns);
  if (rows * columns == 0) {
    return {};
  }
  const Index run =
      std::max(std::min(rows, rows_.adjacent()), std::min(columns, columns_.adjacent()));
  const Index beats =
      tiled::divide_up(rows * columns, run) * tiled::divide_up(run * element_size_, vector_bytes);
  return {static_cast<std::uint64_t>(rows * columns * element_size_),
          static_cast<std::uint64_t>(beats)};
}

template <typename Copy>
void DramMatrix::for_each_run(const tiled::Subgroup::Move& move, TileMemory& tile,
                              Copy copy) const {
  const Index rows = rows_.within(move.row, move.tile.rows);
  const Index columns = columns_.within(move.column, move.tile.columns);
  const Index adjacent = columns_.adjacent();
  std::byte* const first = tile.first_byte(move.tile);
  for (Index row = 0; row < rows; ++row) {
    const Index row_offset = rows_.offset(move.row + row);
    for (Index column = 0, run = 0; column < columns; column += run) {
      run = std::min(columns - column, adjacent - (move.column + column) % adjacent);
      copy((row_offset + columns_.offset(move.column + column)) * element_size_,
           first + (row * tile.declared().columns + column) * element_size_, run * element_size_);
    }
  }
}

void DramMatrix::load(const tiled::Subgroup::Move& move, const std::byte* tensor,
                      TileMemory& tile) const {
  std::byte* const first = tile.first_byte(move.tile);
  for (Index row = 0; row < move.tile.rows; ++row) {
    std::memset(first + row * tile.declared().columns * element_size_, 0,
                move.tile.columns * element_size_);
  }
  for_each_run(move, tile, [tensor](Index offset, std::byte* bytes, Index length) {
    std::memcpy(bytes, tensor + offset, length);
  });
}

void DramMatrix::store(const tiled::Subgroup::Move& move, std::byte* tensor,
                       TileMemory& tile) const {
  for_each_run(move, tile, [tensor](Index offset, const std::byte* bytes, Index length) {
    std::memcpy(tensor + offset, bytes, length);
  });
}

} // namespace mlasim
