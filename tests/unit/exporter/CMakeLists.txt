stepscope_add_unit_tests(exporter_test
  SOURCES
    analysis/report_json_test.cc
    exposition/classic_buckets_test.cc
    exposition/families_test.cc
    exposition/scrape_parser_test.cc
    exposition/text_format_test.cc
    http/listen_address_test.cc
    http/negotiation_test.cc
    http/rate_limiter_test.cc
    http/url_test.cc
    http/web_config_test.cc
    server/http_router_test.cc
    store/directory_reader_test.cc
    store/job_test.cc
    store/rank_label_registry_test.cc
    terminal/text_layout_test.cc
  LIBRARIES stepscope_exporter OpenSSL::SSL)
