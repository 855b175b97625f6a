mlasim_add_tests(kernel_tests unit hwy::hwy opencv_core opencv_imgproc)
