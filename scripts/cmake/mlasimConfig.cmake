include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/mlasimTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/MlasimTest.cmake)
