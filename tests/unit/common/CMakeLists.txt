stepscope_add_unit_tests(common_test
  SOURCES
    base/atomic_file_test.cc
    base/printable_test.cc
    base/units_test.cc
    ipc/control_file_test.cc
    ipc/directory_test.cc
    ipc/segment_file_test.cc
    ipc/snapshot_codec_test.cc
    ipc/trace_file_test.cc
    model/finding_thresholds_test.cc
    model/histogram_buckets_test.cc
    model/metric_table_test.cc
    model/normalize_test.cc
    model/series_query_test.cc
  LIBRARIES stepscope_ipc)
