add_executable(stream_program stream_program.cpp)
target_compile_options(stream_program PRIVATE -O0)
target_link_libraries(stream_program PRIVATE SimaNeat::sima_neat)

mlasim_add_tests(equivalence_tests program nlohmann_json::nlohmann_json)
add_dependencies(equivalence_tests stream_program)
