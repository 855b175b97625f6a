include(CMakeFindDependencyMacro)
find_dependency(OpenCV COMPONENTS core imgproc imgcodecs)
find_dependency(nlohmann_json)
include(${CMAKE_CURRENT_LIST_DIR}/../mlasim/mlasimConfig.cmake)

if(NOT TARGET SimaNeat::sima_neat)
  add_library(SimaNeat::sima_neat INTERFACE IMPORTED)
  target_link_libraries(SimaNeat::sima_neat INTERFACE mlasim::sima_neat)
endif()
