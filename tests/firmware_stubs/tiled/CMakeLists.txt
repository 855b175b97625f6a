find_package(Eigen3 3.4 REQUIRED NO_MODULE)
mlasim_add_tests(tiled_tests unit Eigen3::Eigen)
