include(CMakePackageConfigHelpers)

set(packages ${PROJECT_BINARY_DIR}/packages)
write_basic_package_version_file(${packages}/mlasimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT mlasim NAMESPACE mlasim:: FILE mlasimTargets.cmake DESTINATION lib/cmake/mlasim)
install(FILES scripts/cmake/mlasimConfig.cmake scripts/cmake/MlasimTest.cmake
              ${packages}/mlasimConfigVersion.cmake
        DESTINATION lib/cmake/mlasim)

# SiMa's two packages answer with the versions whose interfaces they have.
function(install_stand_in name version)
  write_basic_package_version_file(${packages}/${name}ConfigVersion.cmake VERSION ${version}
                                   COMPATIBILITY AnyNewerVersion)
  install(FILES scripts/cmake/${name}Config.cmake ${packages}/${name}ConfigVersion.cmake
          DESTINATION lib/cmake/${name})
endfunction()
install_stand_in(SimaNeat 0.4.0)
install_stand_in(simaai-memory-lib 2.1.0)

install(FILES README.md DESTINATION share/doc/mlasim)
install(DIRECTORY docs DESTINATION share/doc/mlasim)
install(DIRECTORY examples DESTINATION share/mlasim)
install(DIRECTORY traces/samples traces/scenarios traces/silicon DESTINATION share/mlasim/traces)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The mlasim maintainers")
set(CPACK_PACKAGE_FILE_NAME mlasim-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/scripts/cmake/PackageFormat.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake, make, libopencv-dev, nlohmann-json3-dev")
include(CPack)
