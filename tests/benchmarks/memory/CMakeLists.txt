add_executable(memory_loop memory_loop.c)
target_link_libraries(memory_loop PRIVATE simaai-memory-lib::simaaimem)

add_executable(memory_loop_on_malloc memory_loop.c malloc_stub.c)
target_include_directories(memory_loop_on_malloc PRIVATE
                           $<TARGET_PROPERTY:simaaimem,INTERFACE_INCLUDE_DIRECTORIES>)
