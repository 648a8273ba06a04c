"""Registers the `timing` marker, which splits the suite into a parallel and a serial part.

tests/gpu/run -m "not timing" -n 8 --dist loadgroup
tests/gpu/run -m timing
"""


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "timing: asserts on durations or throughput, so it needs exclusive GPU access"
    )
    # pytest-xdist registers this marker too, but it is optional.
    config.addinivalue_line("markers", "xdist_group: runs the group's tests on one worker")
