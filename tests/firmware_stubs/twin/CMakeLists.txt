mlasim_add_tests(twin_tests unit onnx_writer)
add_dependencies(twin_tests mlasim_onnx)
