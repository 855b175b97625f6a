find_package(ZLIB REQUIRED)
mlasim_add_layer(mlasim_runtime)
target_link_libraries(mlasim_runtime PRIVATE LibArchive::LibArchive nlohmann_json::nlohmann_json
                                             yaml-cpp ZLIB::ZLIB ${CMAKE_DL_LIBS})
mlasim_add_subprojects(.)
