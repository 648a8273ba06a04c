add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(ipc)
