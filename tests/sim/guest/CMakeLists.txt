add_executable(thread_cases cases.cpp waiting_cases.cpp ending_cases.cpp)
target_compile_options(thread_cases PRIVATE -O0)
mlasim_expose_headers(thread_cases tests)
target_link_libraries(thread_cases PRIVATE mlasim::guest)

# Optimised loops look quite different to the spin probe.
add_executable(unlinked_program unlinked_program.cpp)

mlasim_add_tests(guest_tests program)
add_dependencies(guest_tests thread_cases unlinked_program)
