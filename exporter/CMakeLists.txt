add_subdirectory(store)
add_subdirectory(exposition)
add_subdirectory(http)
add_subdirectory(server)
add_subdirectory(analysis)
add_subdirectory(terminal)
add_subdirectory(trace)
add_subdirectory(cli)

# Every part of the exporter, for test programs.
add_library(stepscope_exporter INTERFACE)
target_link_libraries(stepscope_exporter INTERFACE stepscope_cli)
