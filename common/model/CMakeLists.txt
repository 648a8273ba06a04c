add_library(stepscope_model STATIC
  metric_table.cc
  normalize.cc
  series_query.cc
  snapshot.cc)
target_link_libraries(stepscope_model
  PUBLIC stepscope_base
  PRIVATE utf8cpp::utf8cpp)
