mlasim_add_tests(model_tests unit LibArchive::LibArchive)
