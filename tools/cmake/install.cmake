# `cmake --install`, the CMake package and the Debian package. tools/ installs its own commands.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A library from outside the system's folders, such as conda's oneDNN, must still be found.
get_target_property(commands convnet_commands MANUALLY_ADDED_DEPENDENCIES)
set_target_properties(${commands} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS convnet EXPORT convnet_targets)
install(DIRECTORY include/convnet TYPE INCLUDE)
# Not TYPE DATA: the commands look in exactly this folder, beside their own.
install(DIRECTORY experiments DESTINATION share/convnet USE_SOURCE_PERMISSIONS)
install(DIRECTORY data/mnist-sample DESTINATION share/convnet/data)
install(FILES data/README.md DESTINATION share/convnet/data)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/convnet)
install(EXPORT convnet_targets NAMESPACE convnet:: FILE convnet-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(convnet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES tools/cmake/convnet-config.cmake ${PROJECT_BINARY_DIR}/convnet-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The convnet authors")
  set(CPACK_PACKAGE_DESCRIPTION
      "Trains, scores, compares and exports image classifiers, with results that\nrepeat bit for bit.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Only programs that link the library need these.
  file(STRINGS tools/scripts/debian-packages.txt development REGEX "-dev$")
  list(FILTER development EXCLUDE REGEX "gtest|gmock")
  list(JOIN development ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
