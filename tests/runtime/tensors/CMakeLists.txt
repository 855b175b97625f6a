mlasim_add_tests(tensor_tests unit sima_neat)
