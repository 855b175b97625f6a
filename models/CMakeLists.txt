mlasim_add_layer(mlasim_models mlasim_runtime)
target_link_libraries(mlasim_models PRIVATE PkgConfig::SystemC)
# Debian builds SystemC as C++17, and its version check wants to hear the same.
target_compile_definitions(mlasim_models PUBLIC SC_CPLUSPLUS=201703L)

foreach(profile modalix gen1)
  file(READ profiles/${profile}.yaml ${profile})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles/${profile}.yaml)
endforeach()
configure_file(profiles/built_in_profiles.h.in generated/built_in_profiles.h @ONLY)
target_include_directories(mlasim_models PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
