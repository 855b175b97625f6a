# Read by CPack for each format. The Debian package keeps its tree apart, so that its copy of ONNX
# Runtime and its stand-ins for SiMa's libraries shadow nothing; CMake finds packages there too.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/mlasim)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageLinks.cmake)
endif()
