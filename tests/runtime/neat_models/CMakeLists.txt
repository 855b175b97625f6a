add_executable(run_archive run_archive.cpp)
target_compile_options(run_archive PRIVATE -O0)
target_link_libraries(run_archive PRIVATE sima_neat)

mlasim_add_tests(neat_model_tests program sima_neat onnx_writer)
target_include_directories(neat_model_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples)
add_dependencies(neat_model_tests run_archive demo detector pointpillars)
