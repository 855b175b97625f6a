add_executable(memory_programs memory_programs.c)
target_link_libraries(memory_programs PRIVATE simaai-memory-lib::simaaimem Threads::Threads)

add_executable(dlopen_program dlopen_program.c)
target_link_libraries(dlopen_program PRIVATE ${CMAKE_DL_LIBS})

if(NOT MLASIM_SANITIZE)
  add_executable(memory_programs_asan memory_programs.c)
  target_compile_options(memory_programs_asan PRIVATE -O1 -fsanitize=address)
  target_link_options(memory_programs_asan PRIVATE -fsanitize=address)
  target_link_libraries(memory_programs_asan PRIVATE simaai-memory-lib::simaaimem Threads::Threads)
endif()

mlasim_add_tests(simaaimem_tests program)
add_dependencies(simaaimem_tests memory_programs dlopen_program)
if(NOT MLASIM_SANITIZE)
  add_dependencies(simaaimem_tests memory_programs_asan)
endif()
