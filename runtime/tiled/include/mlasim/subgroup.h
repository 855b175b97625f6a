#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tile.h"

namespace mlasim {
class TiledKernel;
}

namespace mlasim::tiled {

/// The caller's place in its source, for findings.
struct Where {
  Where(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), line(at) {}

  const char* file;
  int line;
};

/// One thread of a work group, on one of the CVU's cores. Everything that takes time goes through
/// it. What returns a Wait must be awaited with co_await.
class Subgroup {
public:
  struct [[nodiscard]] Wait : std::suspend_always {
    const Index* result;
    Index await_resume() const { return *result; } // NOLINT(modernize-use-nodiscard)
  };

  [[nodiscard]] virtual Index work_group() const = 0;
  /// Within the work group.
  [[nodiscard]] virtual Index index() const = 0;

  /// Starts the DMA that fills `to` from (row, column) on. What lies beyond the matrix's edge
  /// becomes zero and costs no traffic.
  template <typename T>
  Transfer load(const Tile<T>& to, const Matrix<const T>& from, Index row, Index column,
                Where where = {}) {
    return start({to, from.id, row, column, false}, where);
  }

  /// Starts the DMA that writes `from` at (row, column), as far as the matrix reaches.
  template <typename T>
  Transfer store(const Matrix<T>& to, Index row, Index column, const Tile<T>& from,
                 Where where = {}) {
    return start({from, to.id, row, column, true}, where);
  }

  /// Until this transfer, and those that the subgroup started before it, are complete.
  virtual Wait wait(Transfer transfer) = 0;
  /// Until all the subgroup's transfers are complete.
  virtual Wait wait() = 0;
  /// Until every subgroup of the work group is here. It does not wait for transfers.
  virtual Wait barrier() = 0;
  /// Gives the counter's value and adds one, atomically.
  virtual Wait next(Counter counter) = 0;

  /// The access counts at this call, so take a new view after each co_await.
  template <typename T> View<const T> read(const Tile<T>& tile, Where where = {}) {
    const auto [first, row_step] = access(tile, false, where);
    return {static_cast<const T*>(first), tile, row_step};
  }

  /// As read(), for values that are changed.
  template <typename T> View<T> write(const Tile<T>& tile, Where where = {}) {
    const auto [first, row_step] = access(tile, true, where);
    return {static_cast<T*>(first), tile, row_step};
  }

  /// Takes the time of `count` vector operations, each on `width` elements of T. `body` does them,
  /// and is skipped when only time is wanted.
  template <typename T, typename Body> void compute(Index count, Index width, Body&& body) {
    if (operate(count, width * static_cast<Index>(sizeof(T)))) {
      std::forward<Body>(body)();
    }
  }

  /// Sets a tile to one value, at one operation a row.
  template <typename T> void fill(const Tile<T>& tile, T value, Where where = {}) {
    const View<T> view = write(tile, where);
    compute<T>(tile.rows, tile.columns, [&] {
      for (Index row = 0; row < view.rows(); ++row) {
        for (T& element : view.row(row)) {
          element = value;
        }
      }
    });
  }

  // The rest is between the templates above and the simulator.

  struct Move {
    TileRegion tile;
    std::uint32_t matrix;
    Index row;
    Index column;
    bool stores;
  };

  /// Room for the body's variables, kept from one work group to the next.
  virtual void* stack(std::size_t bytes) = 0;

protected:
  ~Subgroup() = default;

  virtual Transfer start(const Move& move, Where where) = 0;
  virtual std::pair<void*, Index> access(const TileRegion& tile, bool writes, Where where) = 0;
  /// True if values are wanted.
  virtual bool operate(Index count, Index bytes) = 0;
};

/// What a kernel's body returns: it is a coroutine.
struct Task {
  struct promise_type {
    static void* operator new(std::size_t bytes, const TiledKernel& /*kernel*/,
                              Subgroup& subgroup) {
      return subgroup.stack(bytes);
    }
    static void operator delete(void* /*frame*/) {}

    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    [[noreturn]] void unhandled_exception() { throw; }
  };

  std::coroutine_handle<> body;
};

} // namespace mlasim::tiled
