#include "runtime/model/model_error.h"

#include <array>
#include <fmt/core.h>

namespace mlasim {

ModelError::ModelError(Class error_class, std::string_view file, std::string_view cause)
    : InputError(fmt::format("ModelPack: {}: {}: {}", name_of(error_class), file, cause)),
      class_(error_class) {}

std::string_view ModelError::code() const {
  return class_ == Class::SizeLimitExceeded ? "io.open" : "io.parse";
}

std::string_view name_of(ModelError::Class error_class) {
  constexpr std::array<std::string_view, 5> kNames{"unsupported_extension", "invalid_archive",
                                                   "path_traversal", "schema_error",
                                                   "size_limit_exceeded"};
  return kNames.at(static_cast<std::size_t>(error_class));
}

} // namespace mlasim
