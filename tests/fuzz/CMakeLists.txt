# Every build of the tests makes each fuzzer with a plain main(), and runs it on its seeds. With
# MLASIM_FUZZ, which run.sh sets, libFuzzer's main() takes that place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fuzz)
add_custom_target(fuzzers)

if(MLASIM_FUZZ)
  add_library(fuzzer_main OBJECT libfuzzer_entry.cpp)
  target_link_options(fuzzer_main INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzzer_main OBJECT libfuzzer_entry.cpp seed_runner.cpp)
  target_compile_options(fuzzer_main PUBLIC -O0)
endif()
mlasim_expose_headers(fuzzer_main tests)
mlasim_use_layer(fuzzer_main mlasim_base)

# NAME_fuzzer.cpp, linked to the libraries that follow. seed.sh makes its first inputs.
function(add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  mlasim_use_layer(${name}_fuzzer mlasim_sim)
  target_link_libraries(${name}_fuzzer PRIVATE fuzzer_main ${ARGN})
  add_dependencies(fuzzers ${name}_fuzzer)
  add_test(NAME Seeds.${name}
           COMMAND sh -c [["$0" "$1" "$2" "seeds/$2" && "./$2_fuzzer" "seeds/$2"/*]]
                   ${CMAKE_CURRENT_SOURCE_DIR}/seed.sh ${PROJECT_BINARY_DIR} ${name})
  set_tests_properties(Seeds.${name} PROPERTIES LABELS program TIMEOUT 300)
endfunction()

foreach(name capture manifest numpy options own_time profile replay report routes scenario
             statistics suppressions trace video)
  add_fuzzer(${name})
endforeach()
find_package(ZLIB REQUIRED)
add_fuzzer(archive ZLIB::ZLIB)
add_fuzzer(contract neat_internals PkgConfig::GStreamer)
add_fuzzer(detector onnx_writer)
add_fuzzer(graph sima_neat)
add_fuzzer(node_config sima_neat)
add_fuzzer(payload sima_neat)
add_fuzzer(onnx_file)
add_dependencies(detector_fuzzer mlasim_onnx)
add_dependencies(onnx_file_fuzzer mlasim_onnx)
add_dependencies(video_fuzzer mlasim_video)
