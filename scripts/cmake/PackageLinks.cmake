# Puts the Debian package's command on the PATH, and its CMake packages where CMake looks.
set(root ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
file(MAKE_DIRECTORY ${root}/usr/bin)
file(CREATE_LINK /opt/mlasim/bin/mlasim ${root}/usr/bin/mlasim SYMBOLIC)
foreach(name mlasim SimaNeat simaai-memory-lib)
  foreach(file ${name}Config.cmake ${name}ConfigVersion.cmake)
    file(WRITE ${root}/usr/lib/cmake/${name}/${file} "include(/opt/mlasim/lib/cmake/${name}/${file})\n")
  endforeach()
endforeach()
