add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE SimaNeat::sima_neat opencv_imgcodecs)
