"""Real PyTorch, on the CPU."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.exporter import start_wrapped_job
from tests.support.programs import wait_until
from tests.workloads.launcher import make_module_command, run_to_completion

PREAMBLE = """
import ctypes, os, time, torch
stepscope = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
stepscope.stepscope_start()
weight = torch.ones(8, 8, requires_grad=True)
"""


def run_script(directory, script, *flags):
    return run_to_completion(
        directory, [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)], *flags
    )[0]


def test_every_loop_has_exact_step_count(directory):
    from tests.workloads import loops

    excluded = os.environ.get("LOOPS_LEFT_OUT", "").split()
    names = [name for name in loops.PORTABLE_LOOPS if name not in excluded]
    scrape, _ = run_to_completion(directory, make_module_command("run_loops", *names))
    assert scrape.sum_by("training_job", "steps_total") == dict.fromkeys(names, loops.STEPS)
    assert scrape.get_total("process_info", step_source="optimizer") == len(names)
    assert len(scrape.select("process_up")) == len(names)  # and none for a data worker

    timed_counts = scrape.sum_by("training_job", "step_duration_seconds_count")
    assert timed_counts["delayed_actor"] == loops.STEPS - 1
    plain = {"training_job": "plain"}
    assert scrape.get_value("step_duration_seconds_count", **plain) == loops.STEPS - 1
    assert scrape.sum_by("phase", "phase_duration_seconds_count", **plain) == dict.fromkeys(
        ["data", "forward", "backward", "optimizer"], loops.STEPS - 1
    )
    calls = scrape.sum_by("op", "op_host_duration_seconds_count", **plain)
    assert calls["aten::addmm"] == calls["AddmmBackward0"] == 2 * loops.STEPS
    build = scrape.select("build_info", **plain)[0].labels
    assert (build["framework"], build["framework_version"]) == ("pytorch", loops.torch.__version__)


def test_time_is_attributed_to_correct_phase(directory):
    scrape = run_script(
        directory,
        """
        class Slow(torch.utils.data.IterableDataset):
            def __iter__(self):
                for _ in range(4):
                    time.sleep(0.08)
                    yield 1.0
        weight.register_hook(lambda _: time.sleep(0.04))
        optimizer = torch.optim.SGD([weight], lr=0.01)
        optimizer.register_step_pre_hook(lambda *_: time.sleep(0.02))
        for batch in torch.utils.data.DataLoader(Slow()):
            time.sleep(0.06)
            (weight * batch).sum().backward()
            optimizer.step()
        """,
    )
    phases = scrape.sum_by("phase", "phase_duration_seconds_sum")
    injected = {"data": 0.08, "forward": 0.06, "backward": 0.04, "optimizer": 0.02}
    assert all(phases[phase] >= 3 * seconds for phase, seconds in injected.items()), phases
    assert sum(phases.values()) == pytest.approx(
        scrape.get_value("step_duration_seconds_sum"), rel=0.1
    )


def test_markers_define_steps_without_optimizer(directory, tmp_path):
    script = """
        for step in range(7):
            with torch.profiler.record_function(f"iteration {step}"):
                weight.sum().backward()
        """
    unmarked = run_script(tmp_path / "unmarked", script)
    assert not unmarked.select("steps_total")
    assert unmarked.get_value("collector_state", collector="steps", reason="no_source") == 1

    settings = tmp_path / "settings.yaml"
    settings.write_text("markers: {step_end: iteration 1}")
    marked = run_script(directory, script, "--config.file", settings)
    assert marked.get_value("steps_total") == 7
    assert marked.get_value("process_info", step_source="marker") == 1


def test_explicit_steps_override_detection_after_failed_backward_pass(directory):
    scrape = run_script(
        directory,
        """
        optimizer = torch.optim.SGD([weight], lr=0.01)
        hook = weight.register_hook(lambda _: 1 / 0)
        try:
            weight.sum().backward()
        except ZeroDivisionError:
            hook.remove()
        for step in range(1, 10):
            weight.sum().backward()
            optimizer.step()
            if step % 3 == 0:
                stepscope.stepscope_step()
        """,
    )
    assert scrape.get_value("steps_total") == 3
    assert scrape.get_value("step_duration_seconds_count") == 2
    assert scrape.get_value("process_info", step_source="explicit") == 1


def test_op_hooks_are_removed_in_forked_child_and_after_forward_start(directory):
    run_script(
        directory,
        """
        libtorch = ctypes.CDLL("libtorch_cpu.so")
        def count_op_hooks():
            callbacks = (ctypes.c_uint32 * 256)()  # starts with a SmallVector: pointer, size
            libtorch._ZN2at16getStepCallbacksENS_11RecordScopeE(callbacks, 0)
            return callbacks[2]

        weight.sum().backward()
        stepscope.stepscope_step()
        assert count_op_hooks() == 2  # the first window's, and the search for the forward pass
        weight.sum().sum()
        assert count_op_hooks() == 1
        if os.fork() == 0:
            weight.sum()
            os._exit(count_op_hooks())
        assert os.wait()[1] == 0
        assert count_op_hooks() == 1
        """,
    )


@pytest.mark.parametrize(("allowed", "state"), [("", "unavailable"), ("1", "active")])
def test_untested_pytorch_version_is_hooked_only_on_request(directory, tmp_path, allowed, state):
    package = tmp_path / "torch"
    package.mkdir()
    (package / "version.py").write_text("__version__ = '99.0.0'")
    (package / "_C.so").write_text("The version is read from the directory of this mapping.")
    script = f"""
        import ctypes, importlib.util, mmap, os
        real_package = importlib.util.find_spec("torch").submodule_search_locations[0]
        ctypes.CDLL(real_package + "/lib/libtorch_python.so")
        with open({str(package / "_C.so")!r}, "rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).stepscope_start()
        """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    scrape, job = run_to_completion(directory, command, STEPSCOPE_ALLOW_UNTESTED_TORCH=allowed)
    assert scrape.sum_by("state", "collector_state", collector="torch") == {state: 1}
    assert ("PyTorch 99.0.0 is newer than" in job.stderr) == (not allowed)


def test_collection_can_be_disabled_inside_open_op(directory, tmp_path):
    script = """
        class WaitForInput(torch.autograd.Function):
            forward = staticmethod(lambda context, value: input() and value.clone())
            backward = staticmethod(lambda context, gradient: input() and gradient)
        with torch.profiler.record_function("around"):
            WaitForInput.apply(weight).sum().backward()
        print(weight.grad.sum().item())
        """
    settings = tmp_path / "settings.yaml"
    settings.write_text("")
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)]
    flags = ("--config.file", settings, "--final-scrape-wait=0s")
    with start_wrapped_job(command, *flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:

        def wait_for_torch_state(state):
            labels = {"collector": "torch", "state": state}
            wait_until(lambda: job.scrape().select("collector_state", **labels))

        wait_for_torch_state("active")
        for text, state in [
            ("{collection: off, collectors: {torch: false}}", "off"),
            ("", "active"),
        ]:
            settings.write_text(text)
            wait_for_torch_state(state)
            job.process.stdin.write(b"go on\n")
            job.process.stdin.flush()
        assert (job.wait(), job.process.stdout.read()) == (0, b"64.0\n")
