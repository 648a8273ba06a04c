add_library(stepscope_terminal STATIC
  screen.cc
  text_layout.cc)
target_link_libraries(stepscope_terminal PUBLIC stepscope_base)
