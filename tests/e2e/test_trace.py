"""`stepscope trace` on running jobs, which replay captured records on the fake GPU."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.exporter import scrape_directory
from tests.support.programs import LIBRARY, STEPSCOPE, Program, run_stepscope, wait_until

CPU_ONLY_SCRIPT = f"""
import ctypes, time
library = ctypes.CDLL({str(LIBRARY)!r})
library.stepscope_start()
while True:
    library.stepscope_range_push(b'\\x1b[31m"</script>\\xff')
    time.sleep(0.01)
    library.stepscope_range_pop()
"""


@contextlib.contextmanager
def start_ranks(directory, command, count=1):
    env_vars = {"STEPSCOPE_DIR": str(directory), "CUDA_INJECTION64_PATH": str(LIBRARY)}
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(Program(command, env=os.environ | env_vars | {"RANK": str(rank)}))
            for rank in range(count)
        ]
        wait_until(lambda: len(list(directory.glob("*.segment"))) == count)
        yield processes


def wait_for_steps(directory, count=1):
    wait_until(lambda: len(scrape_directory(directory).select("steps_total")) == count)


def select_slices(trace, category, **fields):
    expected = {"ph": "X", "cat": category, **fields}
    return [event for event in trace["traceEvents"] if expected.items() <= event.items()]


def test_requested_steps_of_every_rank_are_fully_traced(directory, make_replay_command):
    with start_ranks(directory, make_replay_command("known_work", 0), 2):
        wait_for_steps(directory, 2)
        result = run_stepscope("trace", "--dir", directory, "--steps", "3", "-o", "-")
    assert result.returncode == 0, result.stderr
    trace = json.loads(result.stdout)
    events = trace["traceEvents"]
    names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    assert sorted(names.values()) == ["rank 0", "rank 1"]
    for pid in names:
        steps = select_slices(trace, "gpu_step", pid=pid)
        fills = select_slices(trace, "kernel", pid=pid, name="Fill")
        assert (len(steps), len(select_slices(trace, "step", pid=pid)), len(fills)) == (3, 3, 300)
        assert all(min(fill["args"]["grid"] + fill["args"]["block"]) > 0 for fill in fills)
        assert all(
            copy["args"]["bytes"] > 0 for copy in select_slices(trace, "gpu_memcpy", pid=pid)
        )
    assert not [*directory.glob("*.spool"), *directory.glob("trace-request")]


def test_flow_events_link_each_kernel_to_its_op(directory, make_replay_command):
    with start_ranks(directory, make_replay_command("large", 0)):
        wait_for_steps(directory)
        trace = json.loads(
            run_stepscope("trace", "--dir", directory, "--steps", "1", "-o", "-").stdout
        )
    flows = {(e["id"], e["ph"]): e for e in trace["traceEvents"] if e.get("cat") == "launch"}
    kernels = {(kernel["tid"], kernel["ts"]): kernel for kernel in select_slices(trace, "kernel")}
    ops = select_slices(trace, "cpu_op")
    assert len(flows) == 2 * len(kernels) > 1000
    for flow_id in range(1, len(kernels), 37):
        begin, end = flows[flow_id, "s"], flows[flow_id, "f"]
        enclosing_ops = [op for op in ops if op["ts"] <= begin["ts"] <= op["ts"] + op["dur"]]
        assert enclosing_ops[-1]["name"] == kernels[end["tid"], end["ts"]]["args"]["op"]


def test_job_without_steps_is_traced_by_duration_with_escaped_names(directory, tmp_path):
    file = tmp_path / "trace.json"
    with start_ranks(directory, [sys.executable, "-c", CPU_ONLY_SCRIPT]):
        failed_result = run_stepscope("trace", "--dir", directory, "-o", file)
        assert (failed_result.returncode, file.exists()) == (1, False)
        assert "--duration" in failed_result.stderr
        result = run_stepscope("trace", "--dir", directory, "--duration", "1s", "-o", file)
    assert result.returncode == 0, result.stderr
    assert b"\x1b" not in file.read_bytes()
    names = Counter(
        event["name"] for event in select_slices(json.loads(file.read_text()), "cpu_op")
    )
    assert list(names) == ['\x1b[31m"</script>\ufffd']


@pytest.mark.parametrize("cause", ["timeout", "interrupt", "killed job"])
def test_truncated_trace_is_saved_with_warning(directory, make_replay_command, tmp_path, cause):
    file = tmp_path / "trace.json"
    command = [STEPSCOPE, "trace", "--dir", directory, "--steps", "99999", "-o", file]
    with start_ranks(directory, make_replay_command("known_work", 0)) as (job,):
        wait_for_steps(directory)
        with Program([*command, "--timeout", "2s" if cause == "timeout" else "1m"]) as tracing:
            tracing.wait_for_log(r"step \d+ of 99999")
            assert "another `stepscope trace`" in run_stepscope(*command[1:]).stderr
            if cause == "interrupt":
                tracing.process.send_signal(signal.SIGINT)
            if cause == "killed job":
                job.process.kill()
            assert tracing.wait() == 1
            assert "truncated" in tracing.log
    trace = json.loads(file.read_text())
    assert "truncated" in trace["otherData"]["warnings"][0]
    assert select_slices(trace, "kernel")


def test_missing_job_and_unwritable_output_are_reported(directory, make_replay_command):
    assert "no job is running" in run_stepscope("trace", "--dir", directory).stderr
    with start_ranks(directory, make_replay_command("known_work", 0)):
        wait_for_steps(directory)
        failed_result = run_stepscope(
            "trace", "--dir", directory, "-o", directory / "missing" / "trace.json"
        )
    assert "cannot write" in failed_result.stderr


def test_job_that_reuses_descriptors_keeps_its_files_and_is_traced(directory, tmp_path):
    script = f"""if True:
        import ctypes, glob, os, time
        library = ctypes.CDLL({str(LIBRARY)!r})
        library.stepscope_start()
        def run_step():
            library.stepscope_step()
            time.sleep(0.01)
        def has_spool():
            return glob.glob({str(directory / "*.spool")!r})
        while not has_spool():
            run_step()
        run_step()
        file = os.open({str(tmp_path / "checkpoint")!r}, os.O_CREAT | os.O_RDWR)
        descriptors = [int(name) for name in os.listdir("/proc/self/fd") if int(name) > 2]
        for descriptor in descriptors:
            os.dup2(file, descriptor)
        while has_spool():
            run_step()
        library.stepscope_flush()
        assert {{os.fstat(descriptor).st_size for descriptor in descriptors}} == {{0}}
        """
    with start_ranks(directory, [sys.executable, "-c", script]) as (job,):
        wait_for_steps(directory)
        result = run_stepscope("trace", "--dir", directory, "--steps", "3", "-o", "-")
        assert job.wait() == 0, job.log
    assert len(select_slices(json.loads(result.stdout), "step")) == 3


def test_killed_trace_command_stops_tracing_and_leaves_no_spool(directory, make_replay_command):
    command = [STEPSCOPE, "trace", "--dir", directory, "--steps", "99999", "-o", os.devnull]
    with start_ranks(directory, make_replay_command("known_work", 0)):
        wait_for_steps(directory)
        with Program([*command, "--timeout", "1h"]):
            wait_until(lambda: list(directory.glob("*.spool")))
        wait_until(lambda: not list(directory.glob("*.spool")))


@pytest.mark.skipif("JOB_PYTHON" in os.environ, reason="sanitizers retain freed memory")
def test_memory_use_does_not_depend_on_the_trace_length(directory):
    script = f"""if True:
        import ctypes, time
        library = ctypes.CDLL({str(LIBRARY)!r})
        library.stepscope_start()
        while True:
            for _ in range(1000):
                library.stepscope_range_push(b"range" * 40)
                library.stepscope_range_pop()
            library.stepscope_step()
            time.sleep(0.02)"""
    # The command blocks on its output, so it is still running when its peak memory is read.
    command = [STEPSCOPE, "trace", "--dir", directory, "--steps", "80", "-o", "-"]
    with start_ranks(directory, [sys.executable, "-c", script]):
        wait_for_steps(directory)
        with Program(command, stdout=subprocess.PIPE) as tracing:

            def read_peak_kibibytes():
                status = Path(f"/proc/{tracing.process.pid}/status").read_text()
                return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

            tracing.wait_for_log("capturing")
            initial_kibibytes = read_peak_kibibytes()
            output_bytes = 4 << 20
            assert len(tracing.process.stdout.read(output_bytes)) == output_bytes
            # The 80,000 slices would take 30 MiB.
            assert read_peak_kibibytes() - initial_kibibytes < 8192
