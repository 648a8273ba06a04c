add_library(stepscope_types STATIC
  kernel_names.cc
  name_table.cc
  range_names.cc
  series_map.cc)
target_link_libraries(stepscope_types PUBLIC stepscope_model)
