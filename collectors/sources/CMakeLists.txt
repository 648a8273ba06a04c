add_subdirectory(cupti)
add_subdirectory(nvtx)
add_subdirectory(timers)
add_subdirectory(torch)
