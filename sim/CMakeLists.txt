mlasim_add_layer(mlasim_sim mlasim_traces)
target_link_libraries(mlasim_sim PRIVATE Boost::program_options nlohmann_json::nlohmann_json
                                         LibArchive::LibArchive PkgConfig::Libdw Zydis::Zydis)
include(views/assets/Embed.cmake)
mlasim_add_subprojects(.)
