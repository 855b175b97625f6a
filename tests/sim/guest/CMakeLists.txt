add_library(case_runner OBJECT cases.cpp)
target_compile_options(case_runner PUBLIC -O0)
mlasim_expose_headers(case_runner tests)

add_executable(thread_cases waiting_cases.cpp ending_cases.cpp)
target_link_libraries(thread_cases PRIVATE case_runner mlasim::guest)

# Optimised loops look quite different to the spin probe.
add_executable(unlinked_program unlinked_program.cpp)

mlasim_add_tests(guest_tests program)
add_dependencies(guest_tests thread_cases unlinked_program)
