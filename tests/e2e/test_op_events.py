"""Op timing with GPU events, the fallback when CUPTI is not tracing, on the fake GPU."""

import pytest

from tests.support.programs import FAKE_DIR
from tests.workloads.api_checks import NO_CUPTI

OPS_SCRIPT = """
    gpu = start_collector("cuda")
    for _ in range(3):
        with stepscope.op("Conv2D", "layer3/Conv2D-op17", gpu.stream):
            gpu.spin(0.001)
        stepscope.step(gpu.stream)
    gpu.synchronize()
    """


@pytest.mark.parametrize(
    ("settings", "env_vars", "op", "state"),
    [
        ("", {}, None, "off"),
        ("op_events: always\ndetail: kernel", {}, "layer3/Conv2D-op17", "active"),
        ("", {"FAKE_FAIL": "cuptiActivityEnable"}, "Conv2D", "active"),
        ("op_events: never", {"FAKE_FAIL": "cuptiActivityEnable"}, None, "off"),
    ],
)
def test_op_events_follow_setting_and_cupti_availability(run_script, settings, env_vars, op, state):
    scrape = run_script(OPS_SCRIPT, settings, gpu="cuda", **env_vars)
    assert scrape.sum_by("op", "op_stream_duration_seconds_count") == ({op: 3} if op else {})
    assert all(
        "UUID" in sample.labels for sample in scrape.select("op_stream_duration_seconds_count")
    )
    assert scrape.sum_by("op", "op_host_duration_seconds_count") == {op or "Conv2D": 3}
    assert scrape.get_value("collector_state", collector="op_events", state=state) == 1


def test_op_events_are_sampled_and_extrapolated(run_script):
    script = """
        gpu = start_collector("cuda")
        stream = ctypes.c_void_p(gpu.stream)
        for step in range(200):
            for _ in range(500):
                lib.stepscope_op_push(b"Relu", None, stream)
                lib.stepscope_range_pop()
            with stepscope.op("Conv2D", stream=gpu.stream):
                gpu.spin(0.001)
            stepscope.step(gpu.stream)
            if step % 20 == 0:
                stepscope.flush()
        gpu.synchronize()
        assert gpu.driver.fake_events_recorded() < 0.75 * 200 * 500 * 2
        """
    scrape = run_script(script, NO_CUPTI, gpu="cuda", FAKE_NO_GAPS="1")
    assert scrape.get_value("op_stream_duration_seconds_sum", op="Conv2D") == pytest.approx(
        0.2, rel=0.02
    )
    assert scrape.get_value("op_stream_duration_seconds_count", op="Relu") == pytest.approx(
        1e5, rel=0.02
    )


def test_event_overhead_is_subtracted(run_script):
    script = """
        gpu = start_collector("cuda")
        for _ in range(100):
            with stepscope.op("Block", stream=gpu.stream):
                gpu.spin(8e-6)
                for _ in range(2):
                    with stepscope.op("Relu", stream=gpu.stream):
                        gpu.spin(5e-6)
        gpu.synchronize()
        """
    env_vars = {"FAKE_NO_GAPS": "1", "FAKE_EVENT_NANOSECONDS": "2000"}
    scrape = run_script(script, NO_CUPTI, gpu="cuda", **env_vars)
    expected = {"Block": 100 * 8e-6, "Relu": 200 * 5e-6}
    assert scrape.sum_by("op", "op_stream_duration_seconds_sum") == pytest.approx(
        expected, rel=2e-3
    )


def test_synchronous_mode_waits_for_each_op_and_logs_failed_op(run_script):
    script = """
        gpu = start_collector("cuda")
        timer = stepscope.EventTimer(None, gpu.stream)
        with stepscope.op("Slow", stream=gpu.stream), timer:
            gpu.spin(0.2)
        assert timer.poll() is not None
        with stepscope.op("Faulty", stream=gpu.stream):
            gpu.driver.fake_fault()
        with stepscope.op("Later", stream=gpu.stream), timer:
            pass
        assert get_status(timer.elapsed) == "GPU"
        """
    message = "stepscope: the GPU failed in or before the op Faulty.\n"
    run_script(script, "op_events: synchronous", gpu="cuda", stderr=message)


def test_pytorch_on_rocm_has_steps_phases_and_op_times(run_script):
    script = f"""
        import torch
        from tests.workloads.spin_kernel import Gpu
        gpu = Gpu()
        load_fake_hip()
        ctypes.CDLL({str(FAKE_DIR / "libc10_hip.so")!r})
        stepscope.start()

        class Spin(torch.autograd.Function):
            def forward(context, x):
                gpu.spin(0.002)
                return x.t() + 1
            def backward(context, gradient):
                gpu.spin(0.004)
                return gradient

        weight = torch.ones(2, 2, requires_grad=True)
        optimizer = torch.optim.SGD([weight])
        for _ in range(6):
            with stepscope.phase("data"):
                gpu.spin(0.001)
            Spin.apply(weight).sum().backward()
            optimizer.step()
        gpu.synchronize()
        """
    scrape = run_script(script, gpu="hip", FAKE_NO_GAPS="1")
    assert scrape.get_value("steps_total") == 6
    phases = {"data": 0.005, "forward": 0.01, "backward": 0.02, "optimizer": 0}
    assert scrape.sum_by("phase", "phase_duration_seconds_sum") == pytest.approx(phases)
    ops = scrape.sum_by("op", "op_stream_duration_seconds_sum")
    assert {op: time for op, time in ops.items() if time} == pytest.approx(
        {"Spin": 0.012, "SpinBackward": 0.024}
    )
    assert "aten::add" in ops
    assert not ops.keys() & {"aten::t", "aten::to", "SumBackward0"}
