#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <sys/mman.h>
#include <zlib.h>

#include "runtime/model/model_files.h"
#include "tests/fuzz/fuzz.h"

namespace {

/// A changed tar header would otherwise stop at its checksum.
std::string with_checksums(std::string tar) {
  constexpr std::size_t kBlock = 512;
  constexpr std::size_t kChecksum = 148;
  constexpr std::size_t kMagic = 257;
  for (std::size_t start = 0; start + kBlock <= tar.size(); start += kBlock) {
    if (tar.compare(start + kMagic, 5, "ustar") == 0) {
      auto* header = reinterpret_cast<unsigned char*>(&tar[start]);
      std::fill_n(header + kChecksum, 8, ' ');
      std::snprintf(&tar[start + kChecksum], 7, "%06o",
                    std::accumulate(header, header + kBlock, 0));
    }
  }
  return tar;
}

} // namespace

/// Gzip data is read as it is; anything else is taken for a tar file, and wrapped.
void read_input(std::string_view bytes) {
  static const std::string path = "/proc/self/fd/" + std::to_string(::memfd_create("archive", 0));
  const bool wrapped = bytes.starts_with("\x1F\x8B");
  const std::string content = wrapped ? std::string(bytes) : with_checksums(std::string(bytes));
  gzFile file = ::gzopen(path.c_str(), wrapped ? "wT" : "w0");
  ::gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  ::gzclose(file);
  mlasim::read_archive(path, true);
}
