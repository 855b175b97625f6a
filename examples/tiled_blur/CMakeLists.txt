add_executable(tiled_blur tiled_blur.cpp)
target_link_libraries(tiled_blur PRIVATE SimaNeat::sima_neat)
