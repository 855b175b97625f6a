#include "tests/sim/guest/cases.h"

namespace cases {

std::map<std::string, Case>& table() {
  static std::map<std::string, Case> all;
  return all;
}

char** arguments = nullptr;

} // namespace cases

int main(int count, char** words) {
  const auto found = cases::table().find(count > 1 ? words[1] : "");
  if (found == cases::table().end()) {
    for (const auto& entry : cases::table()) {
      std::puts(entry.first.c_str());
    }
    return 64;
  }
  cases::arguments = words + 2;
  found->second();
  return 0;
}
