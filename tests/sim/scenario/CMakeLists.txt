mlasim_add_tests(scenario_tests unit)
