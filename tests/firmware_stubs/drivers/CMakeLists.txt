mlasim_add_tests(chip_tests unit)
