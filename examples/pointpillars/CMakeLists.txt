add_executable(make_pillar_models make_models.cpp)
target_link_libraries(make_pillar_models PRIVATE onnx_writer)
set_target_properties(make_pillar_models PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(models ${PROJECT_BINARY_DIR}/models)
add_custom_command(OUTPUT ${models}/pillar_features.tar.gz ${models}/pillar_backbone.tar.gz
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${models}
                   COMMAND make_pillar_models features.onnx backbone.onnx
                   COMMAND mlasim pack features.onnx -o ${models}/pillar_features.tar.gz
                   COMMAND mlasim pack backbone.onnx -o ${models}/pillar_backbone.tar.gz
                   DEPENDS make_pillar_models mlasim mlasim_onnx)
add_custom_target(pillar_models DEPENDS ${models}/pillar_features.tar.gz)

add_executable(pointpillars pointpillars.cpp)
target_link_libraries(pointpillars PRIVATE SimaNeat::sima_neat)
add_dependencies(pointpillars pillar_models)
