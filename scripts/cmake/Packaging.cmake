install(EXPORT mlasim NAMESPACE mlasim:: FILE mlasimTargets.cmake DESTINATION lib/cmake/mlasim)
