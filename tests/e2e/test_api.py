"""The C API through its Python package, with no GPU and on the fake GPU."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.programs import FAKE_DIR, LIBRARY, ROOT
from tests.support.prometheus import get_promtool_errors
from tests.workloads import api_checks
from tests.workloads.api_checks import (
    KERNEL_SECONDS,
    NO_CUPTI,
    RUN_COUNT,
    make_package_command,
    write_settings,
)
from tests.workloads.launcher import make_module_command, run_to_completion


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_timers_ops_and_graph_capture_work_on_each_backend(tmp_path, directory, backend):
    command = make_package_command(
        make_module_command("api", "known_work", backend), FAKE_DIR, backend=backend
    )
    flags = write_settings(tmp_path, NO_CUPTI)
    scrape, job = run_to_completion(directory, command, *flags, FAKE_NO_GAPS="1")
    results = json.loads(job.stdout)
    api_checks.check_known_work(scrape, results, backend)
    assert results["event"] == pytest.approx([KERNEL_SECONDS] * RUN_COUNT)
    self_times = {"Conv2D": RUN_COUNT * KERNEL_SECONDS, "Block": RUN_COUNT * KERNEL_SECONDS / 5}
    assert scrape.sum_by("op", "op_stream_duration_seconds_sum") == pytest.approx(
        self_times, rel=1e-3
    )
    forward = scrape.get_value("phase_duration_seconds_sum", phase="forward")
    assert forward == pytest.approx((RUN_COUNT - 1) * KERNEL_SECONDS * 1.2)


def test_real_hip_library_is_detected_without_initializing_it(run_script):
    scrape = run_script("""
        import ctypes.util
        hip = ctypes.CDLL(ctypes.util.find_library("amdhip64"))
        stepscope.start()
        with stepscope.EventTimer("host"):
            stepscope.step()
        stepscope.flush()
        assert hip.hsa_system_get_info(0, ctypes.byref(ctypes.c_int())) != 0
        """)
    assert scrape.get_value("collector_state", collector="cupti", reason="amd_gpu") == 1
    assert scrape.get_value("timer_duration_seconds_count") == 1


def test_timer_reports_misuse_and_pools_events(run_script):
    script = """
        timer = stepscope.EventTimer()
        timer.start()
        gpu = start_collector("cuda")
        timer.stop()
        assert get_status(timer.elapsed) == "CONTEXT"

        for kind in (stepscope.EventTimer, stepscope.StreamTimer):
            timer = kind(None, gpu.stream)
            assert get_status(timer.stop) == get_status(timer.elapsed) == "NOT_STARTED"
            with timer:
                assert get_status(timer.start) == "ALREADY_STARTED"
                assert get_status(timer.poll) == get_status(timer.elapsed) == "NOT_STOPPED"
            assert get_status(timer.stop) == "NOT_STARTED"
        for _ in range(1000):
            with stepscope.EventTimer(None, gpu.stream):
                pass
        assert gpu.driver.fake_events_created() <= 4

        for kind in (stepscope.EventTimer, stepscope.StreamTimer):
            with kind("never reached", gpu.stream) as timer:
                gpu.spin(3600)
            assert timer.poll() is None
            if os.fork() == 0:
                os._exit(get_status(timer.elapsed) != "GPU")
            assert os.wait()[1] == 0
        assert "not been stopped" in str(stepscope.Error(stepscope.Status.NOT_STOPPED))
        texts = {str(stepscope.Error(status)) for status in range(len(stepscope.Status) + 2)}
        assert len(texts) == len(stepscope.Status) + 1
        """
    assert not run_script(script, gpu="cuda").select("timer_duration_seconds_count")


def test_counters_gauges_histograms_and_benchmarks_are_exported(run_script):
    scrape = run_script("""
        import contextlib, copy, io, math, pickle, pytest
        depth, sizes = stepscope.Gauge("depth"), stepscope.Histogram("size")
        stepscope.Gauge("before the start").set(1)
        stepscope.start()
        for value in (0, 3, 1000):
            stepscope.add_samples(2)
            assert depth.set(-value) and pickle.loads(pickle.dumps(sizes)).observe(value)
        assert not any(map(depth.set, [math.nan, math.inf]))
        assert not any(map(sizes.observe, [-1, math.nan, 1e300]))
        pytest.raises(ValueError, stepscope.add_tokens, -1)
        pytest.raises(TypeError, stepscope.add_tokens, 1.5)
        statuses = [get_status(lambda: stepscope.Gauge(f"gauge {i}")) for i in range(255)]
        assert statuses == ["OK"] * 254 + ["TOO_MANY"]

        calls = []
        def run_case(seconds):
            calls.append(time.sleep(seconds))
        cases = {"no wait": 0, "100%s": 0.01}
        with contextlib.redirect_stdout(io.StringIO()) as output:
            results = stepscope.benchmark(run_case, cases, warm_up=2, runs=3, publish_as="sleep")
        assert len(calls) == 10
        slow = results["100%s"]
        assert 0.01 <= slow.min <= slow.median <= slow.max
        assert slow.spread == pytest.approx((slow.max - slow.min) / 2)
        row = output.getvalue().splitlines()[2]
        assert row.split() == [*(f"{t * 1e6:.2f}" for t in slow), "100%s"]
        pytest.raises(ZeroDivisionError, stepscope.benchmark, lambda x: 1 / x, {"zero": 0})
        for i in range(260):
            with copy.deepcopy(stepscope.EventTimer(f"timer {i}")):
                pass
        """)
    assert get_promtool_errors(scrape.text) == ""
    assert scrape.get_value("samples_total") == 6
    assert not scrape.select("tokens_total")
    assert scrape.sum_by("metric", "custom_value") == {"depth": -1000}
    assert scrape.get_value("custom_distribution_sum", metric="size") == 1003
    assert scrape.get_value("custom_distribution_bucket", le="4") == 2
    timers = scrape.sum_by("timer", "timer_duration_seconds_count")
    assert (len(timers), sum(timers.values()), timers["sleep/100%s"], timers["other"]) == (
        256,
        266,
        3,
        7,
    )


def test_explicit_phases_nest_and_range_with_step_role_counts_steps(run_script):
    script = """
        gpu = start_collector("cuda")
        for _ in range(4):
            lib.stepscope_range_push_role(b"iteration 7", 5, ctypes.c_void_p(gpu.stream))
            with stepscope.phase("backward", gpu.stream):
                gpu.spin(0.004)
                with stepscope.phase("forward", gpu.stream):
                    gpu.spin(0.002)
                gpu.spin(0.004)
            gpu.spin(0.01)
            with stepscope.phase("data", gpu.stream):
                gpu.spin(0.001)
            lib.stepscope_range_pop()
        gpu.synchronize()
        """
    scrape = run_script(script, gpu="cuda", FAKE_NO_GAPS="1")
    assert scrape.get_value("process_info", step_source="explicit") == 1
    assert scrape.sum_by("range", "range_duration_seconds_count") == {"iteration N": 4}
    assert scrape.get_value("step_duration_seconds_sum") == pytest.approx(3 * 0.021)
    phases = {"backward": 0.024, "forward": 0.006, "data": 0.003}
    assert scrape.sum_by("phase", "phase_duration_seconds_sum") == pytest.approx(phases)


def test_range_spanning_collection_change_is_discarded(run_script, tmp_path):
    script = f"""
        from tests.support.programs import wait_until
        def set_collection(level):
            settings = {str(tmp_path / "settings.yaml")!r}
            with open(settings + ".new", "w") as file:
                file.write("collection: " + level)
            control = os.environ["STEPSCOPE_DIR"] + "/control"
            old = open(control, "rb").read()
            os.replace(settings + ".new", settings)
            wait_until(lambda: open(control, "rb").read() != old)
            stepscope.flush()
        with stepscope.range("before the start"):
            stepscope.start()
        with stepscope.range("across the pause"):
            set_collection("off")
            with stepscope.range("begun in the pause"):
                set_collection("all")
            with stepscope.range("after it"):
                pass
        """
    assert run_script(script).sum_by("range", "range_duration_seconds_count") == {"after it": 1}


def test_invalid_names_and_out_of_order_calls_are_safe(run_script):
    script = """
        import warnings
        from ctypes import byref, c_double, c_int64, c_void_p
        warnings.simplefilter("ignore")
        NAMES = (None, b"", b"x" * 10_000_000, b'bad \\xff "quoted"\\n')

        def call_every_function():
            lib.stepscope_range_pop()
            for name in NAMES:
                lib.stepscope_op_push(name, name, None)
                lib.stepscope_range_push_role(name, 99, None)
                gauge, histogram, timer = c_void_p(), c_void_p(), c_void_p()
                assert lib.stepscope_gauge_register(name, byref(gauge)) == (0 if name else 2)
                assert lib.stepscope_gauge_set(gauge, c_double(1)) == (0 if name else 2)
                lib.stepscope_histogram_register(name, byref(histogram))
                lib.stepscope_histogram_observe(histogram, c_double(1))
                lib.stepscope_timer_create(0, name, byref(timer))
                lib.stepscope_timer_start(timer, None)
                lib.stepscope_timer_stop(timer)
                status = lib.stepscope_timer_elapsed(timer, 1, byref(c_double()))
                assert status == (2 if name == b"" else 0)
                assert lib.stepscope_timer_elapsed(timer, 1, None) == 2
                assert lib.stepscope_timer_times(timer, 1, byref(c_int64()), byref(c_int64())) == 2
                lib.stepscope_timer_destroy(timer)
            assert lib.stepscope_timer_create(7, None, byref(timer)) == 2
            assert lib.stepscope_gauge_register(b"a", None) == 2
            assert lib.stepscope_benchmark(None, None, None, 0, 1, None, None) == 2
            lib.stepscope_benchmark_table(None, None, ctypes.c_size_t(9), None, ctypes.c_size_t(9))
            lib.stepscope_add_tokens(c_int64(-5))
            lib.stepscope_add_tokens(c_int64(1))
            for _ in range(12):
                lib.stepscope_range_pop()
            with stepscope.range("lone \\ud800"):
                pass

        call_every_function()
        gpu = start_collector("cuda")
        call_every_function()
        if os.fork() == 0:
            call_every_function()
            sys.exit(3)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
        for _ in range(300):
            lib.stepscope_op_push(b"left open", None, None)
        """
    scrape = run_script(script, NO_CUPTI, gpu="cuda")
    names = {"x" * 200: 1, 'bad \ufffd "quoted"\n': 1}
    assert scrape.get_value("tokens_total") == 1
    assert scrape.sum_by("op", "op_stream_duration_seconds_count") == names
    assert scrape.sum_by("range", "range_duration_seconds_count") == names | {"lone ?": 1}
    assert scrape.sum_by("timer", "timer_duration_seconds_count") == names
    assert scrape.sum_by("metric", "custom_distribution_count") == names
    assert scrape.sum_by("metric", "custom_value") == names


def test_torch_compile_has_no_graph_breaks_or_missed_steps(directory):
    scrape, job = run_to_completion(
        directory, make_package_command(make_module_command("api", "compiled"))
    )
    api_checks.check_compiled(scrape, json.loads(job.stdout))


def test_package_never_loads_second_library_copy(tmp_path):
    shutil.copytree(ROOT / "collectors/python/stepscope", tmp_path / "stepscope")

    def get_loaded_libraries(preamble="", **env_vars):
        script = f"{preamble}\nimport stepscope\nprint(open('/proc/self/maps').read())"
        command = [sys.executable, "-c", script]
        job = subprocess.run(
            command, cwd=tmp_path, env=os.environ | env_vars, capture_output=True, text=True
        )
        return {word for word in job.stdout.split() if "libstepscope" in word} or job.stderr

    assert "ImportError: stepscope needs libstepscope.so" in get_loaded_libraries()
    assert get_loaded_libraries(LD_LIBRARY_PATH=str(LIBRARY.parent)) == {str(LIBRARY)}
    (tmp_path / "stepscope/lib").mkdir()
    bundled = shutil.copy(LIBRARY, tmp_path / "stepscope/lib")
    assert get_loaded_libraries(LD_LIBRARY_PATH=str(LIBRARY.parent)) == {bundled}
    assert get_loaded_libraries(CUDA_INJECTION64_PATH=str(FAKE_DIR / "libcupti.so.13")) == {bundled}
    assert get_loaded_libraries(CUDA_INJECTION64_PATH=str(LIBRARY)) == {str(LIBRARY)}
    assert get_loaded_libraries(f"import ctypes; ctypes.CDLL({str(LIBRARY)!r})") == {str(LIBRARY)}
