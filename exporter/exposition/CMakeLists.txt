add_library(stepscope_exposition STATIC
  classic_buckets.cc
  families.cc
  protobuf_format.cc
  scrape_parser.cc
  text_format.cc)
target_link_libraries(stepscope_exposition
  PUBLIC stepscope_config stepscope_ipc
  PRIVATE prometheus-cpp::core)
