"""Reports and scrapes keep the whole run across restarts of the job and of the exporter."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.exporter import ANY_PORT, scrape_directory, start_exporter, start_wrapped_job
from tests.support.programs import run_stepscope, wait_until
from tests.support.prometheus import Prometheus
from tests.support.scrape import Scrape
from tests.support.segments import PUBLISH_FROM_STDIN, Process, make_publish_command, make_series
from tests.workloads.launcher import find_free_port

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
PROMETHEUS_HEADERS = {"User-Agent": "Prometheus", "X-Prometheus-Scrape-Timeout-Seconds": "10"}
RESTARTING_WORKER = """
import ctypes, os
library = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
library.stepscope_start()
is_first_attempt = os.environ["TORCHELASTIC_RESTART_COUNT"] == "0"
for _ in range(400 if is_first_attempt else 40):
    library.stepscope_step()
raise SystemExit(is_first_attempt)
"""


def make_steps(count):
    return [make_series("steps_total", count)]


def publish_to_job(job, process, step_count, exited=False):
    commands = [make_publish_command(process, make_steps(step_count))]
    for command in commands + [b"end " + process.id + b"\n"] * exited:
        job.process.stdin.write(command)
        job.process.stdin.flush()
        assert job.process.stdout.readline() == b"ok\n"


def run_job(script, *flags):
    return run_stepscope("run", ANY_PORT, *flags, "--", *PUBLISH_FROM_STDIN, input=script.decode())


def read_report(*flags):
    (job,) = json.loads(run_stepscope("report", "--format=json", *flags).stdout)["jobs"]
    return job


def get_steps_and_restarts(report):
    return {rank["rank"]: (rank["steps"], rank.get("restarts", 0)) for rank in report["ranks"]}


def scrape_as_prometheus(exporter):
    return Scrape(exporter.request(headers=PROMETHEUS_HEADERS).body.decode())


def test_report_includes_the_steps_before_a_torchrun_restart(directory, tmp_path):
    (tmp_path / "train.py").write_text(RESTARTING_WORKER)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--max-restarts=1"]
    address = ["--master-addr=127.0.0.1", f"--master-port={find_free_port()}"]
    flags = [ANY_PORT, "--dir", directory, "--report.file", tmp_path / "saved.json"]
    result = run_stepscope("run", *flags, "--", *torchrun, *address, tmp_path / "train.py")
    assert "1 rank, 440 steps, 1 restart" in result.stderr
    for source in ([tmp_path / "saved.json"], ["--dir", directory]):
        assert get_steps_and_restarts(read_report(*source)) == {"0": (440, 1)}


def test_report_includes_processes_that_are_no_longer_served(tmp_path):
    (tmp_path / "settings.yaml").write_text("keep_ended: 1ms")
    flags = ["--config.file", tmp_path / "settings.yaml", "--report.file", tmp_path / "saved.json"]
    with start_wrapped_job(PUBLISH_FROM_STDIN, *flags, **PIPES) as job:
        for step_count in (400, 40):
            publish_to_job(job, Process(), step_count, exited=True)
            wait_until(lambda: not job.scrape().select("steps_total"))
        job.process.stdin.close()
        assert job.wait() == 0
    assert get_steps_and_restarts(read_report(tmp_path / "saved.json")) == {"0": (440, 1)}


def test_report_does_not_depend_on_the_wall_clock():
    result = run_job(make_publish_command(Process(), make_steps(7), updated_ns=1))
    assert "1 rank, 7 steps" in result.stderr


def test_mistyped_command_keeps_the_report_file(tmp_path):
    (tmp_path / "saved.json").write_text("an earlier report")
    result = run_stepscope(
        "run", ANY_PORT, "--report.file", tmp_path / "saved.json", "--", "pyhton"
    )
    assert result.returncode == 127
    assert (tmp_path / "saved.json").read_text() == "an earlier report"


@pytest.mark.parametrize("suffix", ["", "/missing/", "/file/saved.json"])
def test_invalid_report_path_is_an_error_before_the_job_starts(tmp_path, suffix):
    (tmp_path / "file").touch()
    result = run_stepscope(
        "run", ANY_PORT, f"--report.file={tmp_path}{suffix}", "--", "echo", "ran"
    )
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize("wrapped", [True, False])
def test_report_keeps_runs_apart(directory, wrapped):
    for rank_count, step_count in [(3, 400), (2, 40)]:
        processes = [Process(rank=str(rank)) for rank in range(rank_count)]
        script = b"".join(make_publish_command(p, make_steps(step_count)) for p in processes)
        if wrapped:
            assert (
                f"{rank_count} ranks, {step_count} steps\n"
                in run_job(script, "--dir", directory).stderr
            )
        else:
            environment = os.environ | {"STEPSCOPE_DIR": str(directory)}
            subprocess.run(PUBLISH_FROM_STDIN, input=script, env=environment, check=True)
    report = read_report("--dir", directory)
    assert get_steps_and_restarts(report) == {"0": (40, 0), "1": (40, 0)}
    assert report["notices"] == ["Processes of an earlier run omitted: 1."]


def test_report_has_a_notice_for_skipped_segments(writer, directory):
    writer.publish(Process(), make_steps(1))
    (directory / "1.segment").write_text("corrupt")
    assert "skipped: 1 (corrupt)" in run_stepscope("report", "--dir", directory).stdout


def test_run_keeps_the_settings_of_serve(directory):
    with start_exporter(directory, "--job=served"):
        control = (directory / "control").read_bytes()
        result = run_stepscope("run", ANY_PORT, "--dir", directory, "--", "true")
        assert (directory / "control").read_bytes() == control
    assert "uses its settings" in result.stderr


def test_process_keeps_its_label_when_the_exporter_restarts(writer, directory):
    first, second = Process(), Process()
    writer.publish(first, make_steps(1))
    writer.publish(second, make_steps(2))
    assert scrape_directory(directory).sum_by("rank", "steps_total") == {"0": 1, "0_2": 2}
    writer.mark_exited(first)
    assert scrape_directory(directory).sum_by("rank", "steps_total") == {"0": 1, "0_2": 2}


def test_restart_between_scrapes_continues_the_counters(writer, directory):
    first = Process()
    with start_exporter(directory) as exporter:
        writer.publish(first, make_steps(300))
        scrape_as_prometheus(exporter)
        writer.publish(first, make_steps(400))
        writer.mark_exited(first)
        writer.publish(Process(), make_steps(40))
        assert scrape_as_prometheus(exporter).get_value("steps_total") == 440
    assert scrape_directory(directory).get_value("steps_total") == 440


def test_starting_process_takes_its_label_after_the_final_scrape_of_the_last(writer, exporter):
    first = Process()
    writer.publish(first, make_steps(400))
    writer.mark_exited(first)
    writer.publish(Process(), make_steps(0))
    scrape = scrape_as_prometheus(exporter)
    assert (scrape.get_value("steps_total"), scrape.get_value("process_up")) == (400, 0)
    wait_until(lambda: scrape_as_prometheus(exporter).get_value("process_up") == 1)
    assert scrape_as_prometheus(exporter).get_value("steps_total") == 0


def test_other_clients_do_not_end_the_final_wait():
    with start_wrapped_job(PUBLISH_FROM_STDIN, **PIPES) as job:
        scrape_as_prometheus(job)
        publish_to_job(job, Process(), 750)
        job.process.stdin.close()
        job.wait_for_log("waiting for one last scrape")
        job.scrape()
        assert run_stepscope("top", "--url", job.url).returncode == 0
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(timeout=0.2)
        assert scrape_as_prometheus(job).get_value("steps_total") == 750
        assert job.wait() == 0


def test_two_prometheus_replicas_store_the_last_step(tmp_path):
    process = Process()
    with (
        start_wrapped_job(PUBLISH_FROM_STDIN, **PIPES) as job,
        Prometheus(tmp_path / "first", [job.address]) as first,
        Prometheus(tmp_path / "second", [job.address]) as second,
    ):
        publish_to_job(job, process, 613)
        for replica in (first, second):
            replica.wait_for_result("count_over_time(stepscope_steps_total[5m]) >= 2")
        publish_to_job(job, process, 750)
        job.process.stdin.close()
        assert job.wait() == 0
        for replica in (first, second):
            assert replica.wait_for_result("max_over_time(stepscope_steps_total[5m]) == 750")
