mlasim_add_tests(pack_tests program)
add_dependencies(pack_tests demo_model)
target_include_directories(pack_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples/models)
