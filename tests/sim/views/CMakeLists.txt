mlasim_add_tests(view_tests program)
