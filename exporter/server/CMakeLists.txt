add_library(stepscope_server STATIC
  exporter_server.cc
  http_router.cc
  scrape_handler.cc
  scraper_tracker.cc
  signal_waiter.cc)
target_link_libraries(stepscope_server PUBLIC stepscope_exposition stepscope_http stepscope_store)
