mlasim_add_tests(engine_tests unit)
