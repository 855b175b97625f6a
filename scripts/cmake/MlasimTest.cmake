include_guard(GLOBAL)

# mlasim_add_test(NAME name COMMAND target-or-program [argument...]
#                 [SCHEDULES n] [OPTIONS option...] [WORKING_DIRECTORY folder])
#
# Registers a CTest test that runs the command under `mlasim run`, or with SCHEDULES under
# `mlasim explore`. OPTIONS are mlasim's. The test has the label `mlasim`, and writes its findings
# to mlasim-results/NAME.xml in the project's build folder.
function(mlasim_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;SCHEDULES;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "mlasim_add_test needs NAME and COMMAND")
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "mlasim_add_test: cannot use "
                        "${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()

  list(POP_FRONT arg_COMMAND program)
  # Decided when generating, since the target may be declared after this call.
  if(program MATCHES "^[A-Za-z0-9_.:+-]+$")
    set(is_target "$<TARGET_EXISTS:${program}>")
    set(program "$<${is_target}:$<TARGET_FILE:${program}>>$<$<NOT:${is_target}>:${program}>")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  if(DEFINED arg_SCHEDULES)
    set(mode explore --schedules ${arg_SCHEDULES})
  else()
    set(mode run)
  endif()
  if(NOT arg_OPTIONS MATCHES "(^|;)--junit(=|;)")
    set(results ${CMAKE_BINARY_DIR}/mlasim-results)
    file(MAKE_DIRECTORY ${results})
    string(REGEX REPLACE "[/\\;]" "_" file_name "${arg_NAME}")
    list(APPEND arg_OPTIONS --junit "${results}/${file_name}.xml")
  endif()

  add_test(NAME "${arg_NAME}"
           COMMAND mlasim::mlasim ${mode} ${arg_OPTIONS} -- "${program}" ${arg_COMMAND}
           WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS mlasim)
endfunction()
