add_executable(demo demo.cpp)
target_include_directories(demo PRIVATE ../models)
target_link_libraries(demo PRIVATE SimaNeat::sima_neat)
add_dependencies(demo demo_model)
