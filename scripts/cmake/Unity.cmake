# Compiles each folder of a target as one unit. Parsing the same headers is most of a build, so this
# makes a first build and clang-tidy about three times as fast. In return, file-local names must be
# unique within a folder. A file whose first line starts "// Compiled alone" stays apart.
function(mlasim_group_by_folder directory)
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "^${PROJECT_SOURCE_DIR}/.*\\.cpp$")
    foreach(source IN LISTS sources)
      if(EXISTS ${source})
        file(STRINGS ${source} first_line LIMIT_COUNT 1)
      endif()
      if(EXISTS ${source} AND NOT first_line MATCHES "^// Compiled alone")
        get_filename_component(folder ${source} DIRECTORY)
        file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
      endif()
    endforeach()
  endforeach()

  get_property(children DIRECTORY ${directory} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    mlasim_group_by_folder(${child})
  endforeach()
endfunction()

mlasim_group_by_folder(${PROJECT_SOURCE_DIR})
