add_library(stepscope_config STATIC
  config_reloader.cc
  settings.cc
  values.cc
  yaml_file.cc
  yaml_node.cc)
target_link_libraries(stepscope_config
  PUBLIC stepscope_model
  PRIVATE utf8cpp::utf8cpp yaml-cpp::yaml-cpp)
