# A user's project, tested under mlasim:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_MLASIM_IS && cmake --build build
#   ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
if(PROJECT_NAME STREQUAL "mlasim")
  return() # It builds against an installation, not inside mlasim's own tree.
endif()
project(thumbnails CXX)

find_package(SimaNeat CONFIG REQUIRED)
find_package(GTest REQUIRED)
enable_testing()

add_executable(thumbnail_tests thumbnailer_test.cpp)
target_compile_options(thumbnail_tests PRIVATE -g) # For source lines in findings.
target_link_libraries(thumbnail_tests PRIVATE SimaNeat::sima_neat GTest::gtest_main)

if(NOT COMMAND mlasim_add_test) # On a board.
  add_test(NAME thumbnails COMMAND thumbnail_tests)
  return()
endif()

mlasim_add_test(NAME thumbnails COMMAND thumbnail_tests OPTIONS --max-sim-time 10min)
mlasim_add_test(NAME thumbnails_explored COMMAND thumbnail_tests SCHEDULES 20)
mlasim_add_test(NAME thumbnails_keep_up COMMAND thumbnail_tests --gtest_filter=*.KeepsUp*
                OPTIONS --min-fps 29 --max-p99 10ms --max-drops 0 --max-memory 64MiB)
