mlasim_add_tests(junit_tests unit)
