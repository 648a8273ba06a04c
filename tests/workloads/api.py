"""Jobs that use the Python API, on a real or fake GPU. Each prints its results as JSON.

Usage: python -m tests.workloads.api JOB [cuda|hip]
"""

import json
import select
import sys
import time
import warnings

import stepscope

from tests.workloads.api_checks import KERNEL_SECONDS, RUN_COUNT
from tests.workloads.spin_kernel import Gpu, load_fake_hip


def start_collector(backend):
    if backend == "cuda":
        stepscope.start()
        return Gpu()
    gpu = Gpu()
    load_fake_hip()
    stepscope.start()
    return gpu


def get_status(call):
    try:
        call()
    except stepscope.Error as error:
        return stepscope.Status(error.status).name
    return "OK"


def time_known_kernel(gpu):
    results = {"event": [], "stream": [], "wall_times": []}
    for _ in range(RUN_COUNT):
        with stepscope.EventTimer("event", gpu.stream) as timer:
            gpu.spin(KERNEL_SECONDS)
        results["event"].append(timer.elapsed())

        before = time.time()
        gpu.spin(KERNEL_SECONDS)  # so that the stream reaches the start later than the host
        with stepscope.StreamTimer("stream", gpu.stream) as timer:
            gpu.spin(KERNEL_SECONDS)
        results["stream"].append(timer.elapsed())
        results["wall_times"].append([before, *timer.times(), time.time()])
    return results


def time_during_capture(gpu):
    earlier, across = (stepscope.EventTimer(name, gpu.stream) for name in ("earlier", "across"))
    with earlier:
        gpu.spin(KERNEL_SECONDS)
    across.start()
    inside = [
        stepscope.EventTimer("inside", gpu.stream),
        stepscope.StreamTimer("inside", gpu.stream),
        stepscope.EventTimer("inside", 0),  # the default stream waits for the capturing stream
    ]
    with gpu.capture():
        across.stop()
        for timer in inside:
            with timer, stepscope.op("captured", stream=gpu.stream):
                gpu.spin(KERNEL_SECONDS)
        statuses = [get_status(timer.elapsed) for timer in (earlier, across, *inside)]
        stepscope.flush()  # the background thread reads events too
    return {"capture_statuses": statuses, "captured_node_count": gpu.captured_node_count}


def run_known_steps(gpu):
    for _ in range(RUN_COUNT):
        with stepscope.phase("forward", gpu.stream), stepscope.op("Block", stream=gpu.stream):
            gpu.spin(KERNEL_SECONDS / 5)
            with stepscope.op("Conv2D", "layer3/Conv2D-op17", gpu.stream):
                gpu.spin(KERNEL_SECONDS)
        stepscope.step(gpu.stream)
    gpu.synchronize()


def run_known_work(backend):
    gpu = start_collector(backend)
    results = time_known_kernel(gpu) | time_during_capture(gpu)
    run_known_steps(gpu)
    return results


def run_compiled():
    import torch

    stepscope.start()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    timer = stepscope.EventTimer("compiled")

    @stepscope.range("decorated")
    def double_value(x):
        return x * 2

    def run_annotated(x):
        with stepscope.phase("forward"), stepscope.range("inside"), stepscope.op("Sine"):
            return double_value(x).sin()

    def run_with_counters(x):
        with stepscope.range("split"), timer:
            y = x.cos()
            stepscope.add_tokens(4)
        stepscope.step()
        return y + 1

    x = torch.arange(4.0, device=device)
    full_graph = torch.compile(run_annotated, backend="eager", fullgraph=True)
    split = torch.compile(run_with_counters, backend="eager")
    with warnings.catch_warnings(record=True) as caught, stepscope.range("outermost"):
        for _ in range(RUN_COUNT):
            with stepscope.range("around"):
                torch.testing.assert_close(full_graph(x), (x * 2).sin())
                torch.testing.assert_close(split(x), x.cos() + 1)
        stepscope.add_samples(1)
    for power in range(12):  # more than torch.compile allows for one code object
        function = stepscope.range("decorated")(eval(f"lambda x: x ** {power}"))
        torch.testing.assert_close(
            torch.compile(function, backend="eager", fullgraph=True)(x), x**power
        )
    results = {"warnings": [str(warning.message) for warning in caught]}
    if device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph), timer:
            y = run_annotated(x)
        graph.replay()
        torch.testing.assert_close(y, (x * 2).sin())
        results["capture_status"] = get_status(timer.elapsed)
    return results


def train_large(backend):
    """Trains from the first line on stdin until EOF, and returns the step count."""
    import torch

    from tests.workloads.training_steps import WORKLOADS

    if backend == "hip":
        torch.cuda.init()
        load_fake_hip()
    stepscope.start()
    step = WORKLOADS["large"]()
    sys.stdin.readline()
    step_count = 0
    while not select.select([sys.stdin], [], [], 0)[0]:
        step()
        step_count += 1
    torch.cuda.synchronize()
    return step_count


if __name__ == "__main__":
    jobs = {"known_work": run_known_work, "compiled": run_compiled, "large": train_large}
    job = jobs[sys.argv[1]]
    print(json.dumps(job(*sys.argv[2:])))
