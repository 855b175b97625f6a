mlasim_add_tests(sweep_tests program)
