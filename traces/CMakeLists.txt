mlasim_add_layer(mlasim_traces mlasim_firmware)
target_link_libraries(mlasim_traces PRIVATE nlohmann_json::nlohmann_json)

# `mlasim validate` finds the measured routes where an installation has them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/mlasim/traces)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/silicon ${PROJECT_BINARY_DIR}/share/mlasim/traces/silicon SYMBOLIC)
