add_executable(record_benchmark records.cc)
target_link_libraries(record_benchmark PRIVATE stepscope_runtime benchmark::benchmark)

add_executable(range_benchmark ranges.cc)
target_link_libraries(range_benchmark PRIVATE stepscope stepscope_ipc benchmark::benchmark
                      ${CMAKE_DL_LIBS})
# The benchmark interposes on the library's calls to malloc and pthread_mutex_lock.
set_target_properties(range_benchmark PROPERTIES ENABLE_EXPORTS ON)
