"""The expected metrics of the range "capture" in tests/gpu/known_work.cu."""

import pytest

# (kind, host memory): (copy count, bytes per copy)
COPIES = {
    ("host_to_device", "pageable"): (3, 1 << 20),
    ("host_to_device", "pinned"): (4, 2 << 20),
    ("device_to_host", "pageable"): (5, 300_000),
    ("device_to_host", "pinned"): (6, 4096),
    ("device_to_device", "none"): (7, 4 << 20),
    ("host_to_array", "pageable"): (1, 64 << 10),
    ("array_to_host", "pinned"): (1, 32 << 10),
    ("device_to_array", "none"): (1, 16 << 10),
    ("array_to_device", "none"): (1, 8 << 10),
    ("array_to_array", "none"): (1, 4 << 10),
}


def check_known_work(scrape, repeat_count=1):
    def get_values_by_kind(metric):
        return {(s.labels["kind"], s.labels["host_memory"]): s.value for s in scrape.select(metric)}

    counts = {kind: repeat_count * count for kind, (count, _) in COPIES.items()}
    assert get_values_by_kind("memcpy_size_bytes_count") == counts
    assert get_values_by_kind("memcpy_duration_seconds_count") == counts
    assert get_values_by_kind("memcpy_size_bytes_sum") == {
        kind: repeat_count * count * size for kind, (count, size) in COPIES.items()
    }
    assert scrape.get_value("memset_size_bytes_count") == repeat_count * 8
    assert scrape.get_value("memset_size_bytes_sum") == repeat_count * 8000
    assert scrape.get_value("kernel_duration_seconds_count", op="wait N") == repeat_count * 5
    wait_seconds = scrape.get_value("kernel_duration_seconds_sum", op="wait N")
    assert wait_seconds == pytest.approx(repeat_count * 0.01, rel=0.01)
    assert scrape.get_value("range_duration_seconds_count", range="wait N") == repeat_count
    assert not scrape.select("dropped_records_total")
