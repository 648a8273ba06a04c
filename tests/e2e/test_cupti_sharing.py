"""Pausing and resuming CUPTI, and sharing it with the job's profiler, on the fake GPU."""

import subprocess

import pytest

from tests.support.exporter import start_wrapped_job
from tests.support.programs import BUILD, wait_until
from tests.workloads.launcher import wait_for_scrape

KERNELS_PER_TRAIN = 1000  # launched by one "train" command


class Job:
    def __init__(self, exporter):
        self.exporter = exporter

    def send_commands(self, commands):
        """Sends the space-separated `commands` and returns the response to the last one."""
        process = self.exporter.process
        process.stdin.write(commands + "\n")
        process.stdin.flush()
        return [int(process.stdout.readline()) for _ in commands.split()][-1]

    def wait_for_cupti_state(self, state, **reason):
        labels = {"collector": "cupti", "state": state, **reason}
        wait_until(lambda: self.exporter.scrape().select("collector_state", **labels))

    def pause_cupti_once(self):
        self.send_commands("profile")
        self.wait_for_cupti_state("yielded")
        self.send_commands("stop")
        self.wait_for_cupti_state("active")


@pytest.fixture
def job():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with start_wrapped_job([BUILD / "bin" / "profiled_job"], **pipes) as exporter:
        yield Job(exporter)


@pytest.mark.parametrize("mode", ["", "look_up"])
def test_profiler_receives_every_record_and_tracing_resumes(job, mode):
    job.send_commands(f"{mode} start_cuda train subscribe profile train")
    job.wait_for_cupti_state("yielded", reason="profiler")
    assert job.send_commands("train stop profile train stop") == 3 * KERNELS_PER_TRAIN
    job.wait_for_cupti_state("active")
    before = wait_for_scrape(job.exporter).get_total("traced_seconds_total")
    assert job.send_commands("train") == 3 * KERNELS_PER_TRAIN

    scrape = wait_for_scrape(job.exporter)
    assert scrape.get_value("steps_total") == 50
    assert scrape.get_value("traced_seconds_total") > before
    kernels = scrape.get_value("kernel_duration_seconds_count", op="layer")
    assert kernels == scrape.get_total("kernel_duration_seconds_count")
    assert kernels >= 2 * KERNELS_PER_TRAIN
    assert scrape.get_value("kernel_duration_seconds_sum") / kernels == pytest.approx(10e-6)
    assert not scrape.select("dropped_records_total", reason="invalid_timestamps")


def test_callback_only_client_receives_every_callback(job):
    job.send_commands("start_cuda train subscribe enable_launch_callback train")
    job.wait_for_cupti_state("active")
    # Each launch has an entry and an exit callback.
    assert job.send_commands("train unsubscribe") == 4 * KERNELS_PER_TRAIN
    assert job.send_commands("train") == 4 * KERNELS_PER_TRAIN
    actual = wait_for_scrape(job.exporter).sum_by("op", "kernel_duration_seconds_count")
    assert actual.keys() == {"layer"}
    assert actual["layer"] >= 3 * KERNELS_PER_TRAIN


@pytest.mark.parametrize("steps_before", [10, 1000], ids=["running", "paused"])
def test_cupti_is_not_toggled_during_driver_call(job, steps_before):
    job.send_commands("start_cuda" + " train" * (steps_before // 10))
    job.send_commands("begin_copy" + " train" * 100)
    wait_for_scrape(job.exporter, delay_seconds=2)  # a stall, which would open a window
    job.send_commands("end_copy" + " train" * 10)
    scrape = wait_for_scrape(job.exporter)
    steps = steps_before + 1100
    assert scrape.get_value("steps_total") == steps
    kernels = scrape.sum_by("op", "kernel_duration_seconds_count")
    assert kernels["layer"] == pytest.approx(steps * KERNELS_PER_TRAIN / 10, rel=0.02)


def test_first_graph_launch_is_untraced_after_cupti_pause(job):
    def get_node_count():
        return wait_for_scrape(job.exporter, delay_seconds=1).get_total(
            "kernel_duration_seconds_count", op="node"
        )

    job.send_commands("start_cuda launch_new_graph")
    assert get_node_count() == 5
    job.pause_cupti_once()
    job.send_commands("launch_new_graph")
    assert get_node_count() == 5 + 4


def test_replay_during_first_launch_of_another_graph_has_valid_durations(job):
    job.send_commands("start_cuda")
    job.pause_cupti_once()
    wait_for_scrape(job.exporter)
    job.send_commands("replay_during_first_launch")
    scrape = wait_for_scrape(job.exporter, delay_seconds=1)
    assert scrape.get_total("kernel_duration_seconds_count", op="node") == 3
    assert scrape.get_total("kernel_duration_seconds_sum", op="node") == pytest.approx(3 * 10e-6)


@pytest.mark.parametrize("mode", ["leak_blocks", "free_blocks_at_once", "free_blocks_later"])
def test_only_blocks_leaked_by_cupti_are_freed(job, mode):
    before = job.send_commands(f"start_cuda train {mode} heap")
    after = job.send_commands(f"{mode} {mode} {mode} heap")
    assert after - before < 1 << 20  # the blocks total 9 MiB, and a double free aborts the job


def test_detach_is_reported_and_steps_are_counted(job):
    job.send_commands("look_up start_cuda train subscribe profile train stop unsubscribe detach")
    assert job.send_commands("subscribe enable_launch_callback train") == 3 * KERNELS_PER_TRAIN
    job.wait_for_cupti_state("unavailable", reason="detached")
    assert wait_for_scrape(job.exporter).get_value("steps_total") == 30


def test_detach_is_skipped_after_graph_was_traced(job):
    assert (
        job.send_commands("look_up start_cuda train_graph profile train stop detach")
        == KERNELS_PER_TRAIN
    )
    job.wait_for_cupti_state("active")


def test_earlier_subscriber_keeps_cupti(job):
    job.send_commands("subscribe profile start_cuda train")
    job.wait_for_cupti_state("unavailable", reason="other_tool")
    assert job.send_commands("train stop") == 2 * KERNELS_PER_TRAIN
    assert wait_for_scrape(job.exporter).get_value("steps_total") == 20


def test_each_gpu_has_separate_series(job):
    job.send_commands("start_cuda train train_on_second_gpu train_on_second_gpu")
    assert wait_for_scrape(job.exporter).sum_by("UUID", "kernel_duration_seconds_count") == {
        "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f": KERNELS_PER_TRAIN,
        "GPU-10111213-1415-1617-1819-1a1b1c1d1e1f": 2 * KERNELS_PER_TRAIN,
    }
