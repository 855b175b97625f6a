include(${CMAKE_CURRENT_LIST_DIR}/../mlasim/mlasimConfig.cmake)

if(NOT TARGET simaai-memory-lib::simaaimem)
  add_library(simaai-memory-lib::simaaimem INTERFACE IMPORTED)
  target_link_libraries(simaai-memory-lib::simaaimem INTERFACE mlasim::simaaimem)
endif()
