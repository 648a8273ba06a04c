# Installs the library for find_package and pkg-config. The executable searches ../lib for it, so
# that directory name is fixed and GNUInstallDirs is not used.
include(CMakePackageConfigHelpers)

install(TARGETS stepscope EXPORT stepscope LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY collectors/include/stepscope DESTINATION include)

install(EXPORT stepscope FILE stepscope-config.cmake NAMESPACE stepscope::
        DESTINATION lib/cmake/stepscope)
write_basic_package_version_file(stepscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/stepscope-config-version.cmake DESTINATION lib/cmake/stepscope)

configure_file(cmake/stepscope.pc.in stepscope.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stepscope.pc DESTINATION lib/pkgconfig)
