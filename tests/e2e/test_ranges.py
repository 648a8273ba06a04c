"""The labels and counts of ranges and custom distributions, at and beyond their limits."""

import pytest

from tests.support.exporter import scrape_directory

COUNT = "range_duration_seconds_count"


def test_every_range_below_the_series_cap_is_exact(run_script):
    scrape = run_script("""
        stepscope.start()
        for call in range(40):
            for index in range(95):
                with stepscope.range(f"block{index}"):
                    pass
                if call == 0 and index % 10 == 0:
                    stepscope.flush()
        """)
    assert scrape.sum_by("range", COUNT) == {f"block{index}": 40 for index in range(95)}


def test_fixed_names_stay_apart_and_counters_collapse(run_script):
    fixed_names = ["encoder.0", "encoder.1", "resnet101", "resnet152"]
    scrape = run_script(f"""
        stepscope.start()
        for step in range(2):
            for microbatch in range(64):
                for name in [f"PP:0F{{microbatch}}", f"PP:0B{{microbatch}}", *{fixed_names}]:
                    with stepscope.range(name):
                        pass
                if microbatch == 10:
                    stepscope.flush()
        """)
    assert scrape.sum_by("range", COUNT) == dict.fromkeys([*fixed_names, "PP:0FN", "PP:0BN"], 128)


def test_many_threads_with_open_ranges_lose_no_step_or_range(run_script):
    scrape = run_script("""
        import threading
        stepscope.start()
        barrier = threading.Barrier(301)
        def hold_ranges():
            with stepscope.range("a"), stepscope.range("b"), stepscope.range("c"):
                with stepscope.range("d"), stepscope.range("e"), stepscope.range("f"):
                    barrier.wait()
                    barrier.wait()
        threads = [threading.Thread(target=hold_ranges) for _ in range(300)]
        for thread in threads:
            thread.start()
        barrier.wait()
        for _ in range(10):
            with stepscope.range("train"):
                stepscope.step()
        barrier.wait()
        for thread in threads:
            thread.join()
        """)
    assert scrape.get_value("steps_total") == 10
    assert scrape.sum_by("range", COUNT) == {"train": 10, **dict.fromkeys("abcdef", 300)}
    assert not scrape.select("dropped_records_total")


@pytest.mark.parametrize(("settings", "role"), [("", 5), ("markers: {step_end: outer}", 0)])
def test_deeply_nested_ranges_lose_no_step_or_range(run_script, settings, role):
    script = f"""
        stepscope.start()
        for _ in range(10):
            lib.stepscope_range_push_role(b"outer", {role}, ctypes.c_void_p(0))
            for _ in range(300):
                lib.stepscope_range_push(b"inner")
            for _ in range(301):
                lib.stepscope_range_pop()
        """
    scrape = run_script(script, settings)
    assert scrape.get_value("steps_total") == 10
    assert scrape.sum_by("range", COUNT) == {"outer": 10, "inner": 3000}


def test_marker_set_after_the_name_table_filled_matches_only_its_range(run_script, tmp_path):
    scrape = run_script(f"""
        import itertools, string
        from tests.support.programs import wait_until
        stepscope.start()
        names = map("".join, itertools.product(string.ascii_lowercase, repeat=4))
        for index, name in enumerate(itertools.islice(names, 33_000)):
            with stepscope.range(name):
                if index % 8000 == 0:
                    stepscope.flush()
        with stepscope.range("update"):
            pass
        settings = {str(tmp_path / "settings.yaml")!r}
        with open(settings + ".new", "w") as file:
            file.write("markers: {{step_end: update}}")
        os.replace(settings + ".new", settings)
        wait_until(lambda: b"update" in open(os.environ["STEPSCOPE_DIR"] + "/control", "rb").read())
        stepscope.flush()
        for _ in range(5):
            with stepscope.range("update"), stepscope.range(next(names)):
                pass
        """)
    assert scrape.get_value("steps_total") == 5


def test_custom_bucket_bounds_are_exact(run_script, tmp_path):
    script = """
        stepscope.start()
        histogram = stepscope.Histogram("length")
        for value in (4.99, 5, 5, 5.01, 100, 101, 102):
            histogram.observe(value)
        """
    run_script(script, "buckets: {custom_distribution: [5, 100, 101]}")
    scrape = scrape_directory(tmp_path / "segments", "--config.file", tmp_path / "settings.yaml")
    counts = scrape.sum_by("le", "custom_distribution_bucket")
    assert counts == {"5": 3, "100": 5, "101": 6, "+Inf": 7}
