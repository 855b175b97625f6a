add_executable(tiled_programs tiled_programs.cpp)
target_compile_options(tiled_programs PRIVATE -O0)
target_link_libraries(tiled_programs PRIVATE SimaNeat::sima_neat)

mlasim_add_tests(tiled_program_tests program)
add_dependencies(tiled_program_tests tiled_programs tiled_blur)
target_compile_definitions(tiled_program_tests PRIVATE PROGRAMS="$<TARGET_FILE:tiled_programs>"
                                                       BLUR="$<TARGET_FILE:tiled_blur>")
