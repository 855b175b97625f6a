mlasim_add_tests(checker_tests unit)
add_subdirectory(neat)
