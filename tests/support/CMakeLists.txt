add_executable(write_segments write_segments.cc)
target_link_libraries(write_segments PRIVATE stepscope_ipc)
target_link_options(write_segments PRIVATE -static-libstdc++ -static-libgcc)

add_executable(metric_reference metric_reference.cc)
target_link_libraries(metric_reference PRIVATE stepscope_exporter)

add_library(no_ipv6 MODULE no_ipv6.c)
