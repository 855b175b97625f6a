#include <cstdlib>
#include <filesystem>

#include "sim/studies/fit/board_data.h"
#include "sim/studies/fit/products.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

namespace {

namespace fs = std::filesystem;

/// The measurements from boards, with the fuzzer's input for both of their lists.
class BoardFolder {
public:
  explicit BoardFolder(const fs::path& list) {
    if (::mkdtemp(path.data()) == nullptr) {
      std::abort();
    }
    for (const char* folder : {"routes", "products"}) {
      fs::create_directory_symlink(mlasim::built_in_board_data() / folder, fs::path(path) / folder);
    }
    for (const char* name : {"routes.csv", "products.yaml"}) {
      fs::create_symlink(list, fs::path(path) / name);
    }
  }
  BoardFolder(const BoardFolder&) = delete;
  BoardFolder& operator=(const BoardFolder&) = delete;
  ~BoardFolder() { fs::remove_all(path); }

  std::string path = fs::temp_directory_path() / "routes-XXXXXX";
};

} // namespace

void read_input(std::string_view bytes) {
  const std::string& list = memory_file(bytes);
  static const BoardFolder folder(list);
  if (bytes.find("products:") != std::string_view::npos) {
    mlasim::read_products(folder.path);
  } else {
    mlasim::read_board_data(folder.path);
  }
}
