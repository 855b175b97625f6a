add_executable(neat_bug_programs neat_bug_programs.cpp)
target_compile_options(neat_bug_programs PRIVATE -O0)
target_include_directories(neat_bug_programs PRIVATE ${PROJECT_SOURCE_DIR}/examples/models)
target_link_libraries(neat_bug_programs PRIVATE SimaNeat::sima_neat)

mlasim_add_tests(neat_bug_tests program)
add_dependencies(neat_bug_tests neat_bug_programs demo_model stale_read stale_read_fixed
                 write_in_flight write_in_flight_fixed use_after_recycle use_after_recycle_fixed)
