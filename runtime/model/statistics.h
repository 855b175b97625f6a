#pragma once

#include <cstdint>
#include <string_view>

namespace mlasim {

/// The length of the compiler's schedule in a `*_mla_stats.yaml`, which leaves out stalls. Throws
/// a ModelError that names `source`.
std::uint64_t scheduled_cycles(std::string_view text, std::string_view source);

} // namespace mlasim
