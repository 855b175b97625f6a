#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// Many small programs in one executable, which runs the one that its first argument names.
namespace cases {

using Case = void (*)();
std::map<std::string, Case>& table();

/// The arguments after the case's name.
extern char** arguments;

} // namespace cases

#define CASE(name)                                                                                 \
  static void case_##name();                                                                       \
  static const bool registered_##name = cases::table().emplace(#name, case_##name).second;         \
  static void case_##name()

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      std::fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);                \
      std::abort();                                                                                \
    }                                                                                              \
  } while (false)
