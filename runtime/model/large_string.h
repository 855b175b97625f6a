#pragma once

#include <cstddef>
#include <string>

namespace mlasim {

/// `size` zeros, in huge pages if the host gives any. Faulting in a network's weights 4 KiB at a
/// time takes longer than copying them.
std::string large_string(std::size_t size);

} // namespace mlasim
