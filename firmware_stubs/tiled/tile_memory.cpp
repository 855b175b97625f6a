#include "firmware_stubs/tiled/tile_memory.h"

#include <algorithm>
#include <fmt/core.h>

#include "runtime/tiled/kernel_program.h"

namespace mlasim {
namespace {

bool overlap(const tiled::TileRegion& a, const tiled::TileRegion& b) {
  return std::max(a.row, b.row) < std::min(a.row + a.rows, b.row + b.rows) &&
         std::max(a.column, b.column) < std::min(a.column + a.columns, b.column + b.columns);
}

Finding::Note note_for(const TileAccess& access) {
  const char* verb = access.transfer == 0 ? (access.writes ? "written" : "read")
                     : access.writes      ? "loaded"
                                          : "stored";
  return {fmt::format("{} by subgroup {} at {}:{}", verb, access.subgroup, access.where.file,
                      access.where.line)};
}

} // namespace

std::uint64_t bytes_of(const tiled::Declaration::Storage& tile) {
  return tile.rows * tile.columns * element_bytes(dtype_of(tile.type));
}

TileMemory::TileMemory(const tiled::Declaration::Storage& declared)
    : declared_(&declared),
      element_size_(static_cast<tiled::Index>(element_bytes(dtype_of(declared.type)))),
      bytes_(bytes_of(declared)) {}

void TileMemory::scramble() {
  // All ones are a NaN in FP32 and BF16, and -1 as an integer.
  std::fill(bytes_.begin(), bytes_.end(), std::byte{0xFF});
}

std::byte* TileMemory::first_byte(const tiled::TileRegion& region) {
  const auto inside = [](tiled::Index first, tiled::Index count, tiled::Index extent) {
    return first >= 0 && count >= 0 && first <= extent - count;
  };
  if (!inside(region.row, region.rows, declared_->rows) ||
      !inside(region.column, region.columns, declared_->columns)) {
    throw std::out_of_range(
        fmt::format("a part of {} x {} at ({}, {}) leaves the tile '{}' of {} x {}", region.rows,
                    region.columns, region.row, region.column, declared_->name, declared_->rows,
                    declared_->columns));
  }
  const tiled::Index first = region.rows == 0 ? 0 : region.row * declared_->columns + region.column;
  return bytes_.data() + first * element_size_;
}

std::optional<TileAccess> TileMemory::record(const TileAccess& access) {
  std::optional<TileAccess> rival;
  for (const TileAccess& earlier : unordered_) {
    if ((earlier.writes || access.writes) &&
        (earlier.transfer != 0 || earlier.subgroup != access.subgroup) &&
        overlap(earlier.region, access.region)) {
      rival = earlier;
      break;
    }
  }
  remember(access);
  return rival;
}

void TileMemory::remember(const TileAccess& access) {
  const auto repeats = [&](const TileAccess& known) {
    return known.subgroup == access.subgroup && known.writes == access.writes &&
           known.transfer == 0 && known.region == access.region;
  };
  if (access.transfer != 0 || (declared_->is_local && std::ranges::none_of(unordered_, repeats))) {
    unordered_.push_back(access);
  }
}

void TileMemory::complete_transfer(tiled::Index subgroup, std::uint64_t transfer) {
  const auto found = std::ranges::find_if(unordered_, [&](const TileAccess& access) {
    return access.subgroup == subgroup && access.transfer == transfer;
  });
  TileAccess completed = *found;
  unordered_.erase(found);
  completed.transfer = 0;
  remember(completed);
}

void TileMemory::pass_barrier() {
  std::erase_if(unordered_, [](const TileAccess& access) { return access.transfer == 0; });
}

Finding TileMemory::describe_race(const std::string& kernel, const TileAccess& earlier,
                                  const TileAccess& later) const {
  // The read is the offending use, unless it was a store that had begun.
  const bool swapped = later.writes && !earlier.writes && earlier.transfer == 0;
  const TileAccess& use = swapped ? earlier : later;
  const TileAccess& other = swapped ? later : earlier;
  const bool own = other.subgroup == use.subgroup;
  const std::string clash =
      other.transfer != 0 && !swapped
          ? fmt::format("before {} transfer of it is complete",
                        own ? "its own" : fmt::format("subgroup {}'s", other.subgroup))
          : fmt::format("and subgroup {} writes it, with no barrier between them", other.subgroup);
  return {.kind = "tile-race",
          .message = fmt::format("kernel '{}': subgroup {} {} the {} tile '{}' {}", kernel,
                                 use.subgroup, use.writes ? "writes" : "reads",
                                 declared_->is_local ? "local" : "private", declared_->name, clash),
          .notes = {note_for(use), note_for(other)},
          .advice = own ? "co_await subgroup.wait() before the tile is used"
                        : "between the two uses, co_await subgroup.wait() for any transfer, and "
                          "then co_await subgroup.barrier()"};
}

} // namespace mlasim
