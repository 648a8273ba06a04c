add_subdirectory(core)
add_subdirectory(platform)
add_subdirectory(sources)
add_subdirectory(runtime)
add_subdirectory(api)

# The library is injected into other programs, so it links its own C++ runtime, exports only its
# entry points and is never unloaded.
add_library(stepscope SHARED runtime/entry_points.cc)
target_include_directories(stepscope INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(stepscope PRIVATE
  $<LINK_LIBRARY:WHOLE_ARCHIVE,stepscope_api> stepscope_runtime)
target_link_options(stepscope PRIVATE -static-libstdc++ -static-libgcc -pthread
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map
  LINKER:-z,nodelete LINKER:-z,now LINKER:--no-undefined)
