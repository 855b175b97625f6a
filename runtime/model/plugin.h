#pragma once

#include <string>

namespace mlasim {

/// Loads a library from library_directory(), for good, and finds one symbol in it. Throws
/// InputError.
void* plugin_symbol(const std::string& library, const char* symbol);

} // namespace mlasim
