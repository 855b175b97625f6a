mlasim_add_tests(timing_tests unit)
add_subdirectory(commands)
