# The metadata and contents of the wheel, the tarball and the .deb. scripts/package.sh builds them.

install(TARGETS stepscope_program RUNTIME DESTINATION bin)
install(FILES LICENSE DESTINATION share/doc/stepscope)
install(FILES ${PROJECT_BINARY_DIR}/THIRD-PARTY DESTINATION share/doc/stepscope OPTIONAL)

file(CONFIGURE OUTPUT wheel/METADATA CONTENT [[
Metadata-Version: 2.1
Name: stepscope
Version: ${PROJECT_VERSION}
Summary: ${PROJECT_DESCRIPTION}
License: Apache-2.0
Requires-Python: >=3.8
]])
file(CONFIGURE OUTPUT wheel/WHEEL CONTENT [[
Wheel-Version: 1.0
Generator: stepscope
Root-Is-Purelib: false
Tag: py3-none-manylinux_2_28_${CMAKE_SYSTEM_PROCESSOR}
]])

set(CPACK_PACKAGE_FILE_NAME stepscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT stepscope)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Shows step times, GPU ops, copies and slow ranks.")
include(CPack)
