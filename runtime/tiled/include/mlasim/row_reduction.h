#pragma once

#include <cstdint>
#include <limits>

#include "tiled_kernel.h"

namespace mlasim::tiled {

struct RowReductionAttributes {
  std::uint32_t wg_tile_n = 64; ///< Columns of a work group.
  std::uint32_t wg_tile_m = 32; ///< Rows that a work group takes in each round.
  std::uint32_t sg_tile_n = 32; ///< Columns of a subgroup.
  std::uint32_t sg_tile_m = 16; ///< Rows that a subgroup takes in each round.
  bool is_dynamic_job = true;   ///< Row tiles come from a shared counter, not at a fixed stride.
};

/// The attributes as a type, checked when the program is compiled.
template <std::uint32_t kWgTileN, std::uint32_t kWgTileM, std::uint32_t kSgTileN,
          std::uint32_t kSgTileM, bool kIsDynamicJob = true>
struct row_reduction_attr_t {
  static constexpr std::uint32_t wg_tile_n = kWgTileN;
  static constexpr std::uint32_t wg_tile_m = kWgTileM;
  static constexpr std::uint32_t sg_tile_n = kSgTileN;
  static constexpr std::uint32_t sg_tile_m = kSgTileM;
  static constexpr bool is_dynamic_job = kIsDynamicJob;

  static_assert(sg_tile_n > 0 && wg_tile_n > 0 && wg_tile_n % sg_tile_n == 0,
                "wg_tile_n must be a positive multiple of sg_tile_n");
  static_assert(sg_tile_m > 0 && wg_tile_m > 0 && wg_tile_m % sg_tile_m == 0,
                "wg_tile_m must be a positive multiple of sg_tile_m");

  constexpr operator RowReductionAttributes() const {
    return {wg_tile_n, wg_tile_m, sg_tile_n, sg_tile_m, is_dynamic_job};
  }
};

/// Sums an [m, n] matrix of float, BFloat16 or int8_t over its rows, into [n] of Wide<T>.
template <typename T> class RowReduction final : public TiledKernel {
public:
  using Sum = Wide<T>;

  RowReduction(Index m, Index n, const RowReductionAttributes& attributes = {})
      : TiledKernel("row_reduction"), dynamic_(attributes.is_dynamic_job),
        matrix_(input<T>("matrix", {m, n})), sums_(output<Sum>("sums", {n})),
        strips_(subgroups_along(attributes.wg_tile_n, attributes.sg_tile_n, "n")),
        bands_(subgroups_along(attributes.wg_tile_m, attributes.sg_tile_m, "m")),
        rows_(private_tile<T>("rows", attributes.sg_tile_m, attributes.sg_tile_n)),
        total_(private_tile<Sum>("total", 1, attributes.sg_tile_n)),
        partials_(local_tile<Sum>("partial sums", bands_, attributes.wg_tile_n)),
        first_counter_(counters(dynamic_ ? static_cast<std::uint32_t>(strips_) : 0)) {
    if constexpr (std::is_integral_v<T>) {
      require(m <= std::numeric_limits<Sum>::max() >> std::numeric_limits<T>::digits,
              "the sum of " + std::to_string(m) + " rows could overflow INT32");
    }
    set_grid(divide_up(n, attributes.wg_tile_n), strips_ * bands_);
  }

  // Subgroups stand side by side in strips of columns; those of one strip share its rows.
  Task run(Subgroup& subgroup) const override {
    const Index strip = subgroup.index() % strips_;
    const Index band = subgroup.index() / strips_;
    const Index width = rows_.columns;
    const Index column = (subgroup.work_group() * strips_ + strip) * width;
    const Index jobs = column < matrix_.columns ? divide_up(matrix_.rows, rows_.rows) : 0;
    const Counter counter{first_counter_.id + static_cast<std::uint32_t>(strip)};

    subgroup.fill(total_, Sum{0});
    for (Index job = band;; job += bands_) {
      if (dynamic_) {
        job = co_await subgroup.next(counter);
      }
      if (job >= jobs) {
        break;
      }
      co_await subgroup.wait(subgroup.load(rows_, matrix_, job * rows_.rows, column));
      add_rows(subgroup, subgroup.read(rows_), subgroup.write(total_));
    }

    const Tile<Sum> partial = partials_.part(band, strip * width, 1, width);
    subgroup.fill(partial, Sum{0});
    add_rows(subgroup, subgroup.read(total_), subgroup.write(partial));
    co_await subgroup.barrier();
    if (band == 0) {
      const Tile<Sum> others = partials_.part(1, strip * width, bands_ - 1, width);
      add_rows(subgroup, subgroup.read(others), subgroup.write(total_));
      subgroup.store(sums_, 0, column, total_);
    }
  }

private:
  template <typename Element>
  static void add_rows(Subgroup& subgroup, View<const Element> rows, View<Sum> total) {
    subgroup.compute<Sum>(rows.rows(), rows.columns(), [&] {
      const std::span<Sum> sums = total.row(0);
      for (Index row = 0; row < rows.rows(); ++row) {
        const std::span<const Element> values = rows.row(row);
        for (std::size_t at = 0; at < sums.size(); ++at) {
          sums[at] += static_cast<Sum>(values[at]);
        }
      }
    });
  }

  bool dynamic_;
  Matrix<const T> matrix_;
  Matrix<Sum> sums_;
  Index strips_;
  Index bands_;
  Tile<T> rows_;
  Tile<Sum> total_;
  Tile<Sum> partials_;
  Counter first_counter_;
};

} // namespace mlasim::tiled
