# Each source holds a bug and, under FIXED, its cure: NAME fails with a finding, NAME_fixed is clean.
function(add_bug source library)
  get_filename_component(name ${source} NAME_WE)
  foreach(program ${name} ${name}_fixed)
    add_executable(${program} ${source})
    target_include_directories(${program} PRIVATE ../models)
    target_link_libraries(${program} PRIVATE ${library})
    # Findings then name the file as the documentation does.
    target_compile_options(${program} PRIVATE -g1 -fdebug-prefix-map=${PROJECT_SOURCE_DIR}/=)
  endforeach()
  target_compile_definitions(${name}_fixed PRIVATE FIXED)
endfunction()

add_bug(stale_read.c simaai-memory-lib::simaaimem)
add_bug(write_in_flight.cpp SimaNeat::sima_neat)
add_bug(use_after_recycle.cpp SimaNeat::sima_neat)
