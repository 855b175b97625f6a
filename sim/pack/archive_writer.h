#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace mlasim {

/// Writes a flat .tar.gz, whole or not at all. Equal members give equal bytes. Throws InputError.
void write_archive(const std::filesystem::path& path,
                   const std::map<std::string, std::string>& members);

} // namespace mlasim
