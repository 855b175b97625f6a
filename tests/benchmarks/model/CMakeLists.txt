add_executable(make_resnet50 make_resnet50.cpp)
mlasim_use_layer(make_resnet50 mlasim_runtime)
target_link_libraries(make_resnet50 PRIVATE onnx_writer test_support)

add_executable(neat_frames neat_frames.cpp)
target_link_libraries(neat_frames PRIVATE SimaNeat::sima_neat)

add_executable(runtime_frames runtime_frames.cpp)
target_include_directories(runtime_frames SYSTEM PRIVATE ${MLASIM_ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(runtime_frames PRIVATE
                      ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mlasim/libonnxruntime.so.1)
