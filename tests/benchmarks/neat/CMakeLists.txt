add_executable(push_pull_benchmark push_pull_benchmark.cpp)
target_link_libraries(push_pull_benchmark PRIVATE SimaNeat::sima_neat)

# Not linked to mlasim: its threads are the host's own.
add_executable(round_trip_benchmark round_trip_benchmark.cpp)
target_link_libraries(round_trip_benchmark PRIVATE Threads::Threads)
