#pragma once

#include <string>
#include <string_view>

namespace mlasim {

/// What the copies of a stream have in common: "camera.7/mla_0" gives "camera/mla_0".
inline std::string family_of(std::string_view name) {
  const std::string_view stream = name.substr(0, name.rfind('/'));
  const std::size_t dot = stream.find_last_not_of("0123456789");
  if (dot == std::string_view::npos || dot + 1 == stream.size() || stream[dot] != '.') {
    return std::string(name);
  }
  return std::string(stream.substr(0, dot)).append(name.substr(stream.size()));
}

} // namespace mlasim
