"""`stepscope report`, on jobs whose metrics and faults are known."""

import json
import socket
import subprocess

import pytest

from tests.support.exporter import ANY_PORT, PROTOBUF, start_exporter, start_wrapped_job
from tests.support.golden import assert_matches_golden
from tests.support.programs import ROOT, STEPSCOPE, TIMEOUT_SECONDS, Program, run_stepscope
from tests.support.segments import (
    PUBLISH_FROM_STDIN,
    Process,
    make_publish_command,
    make_series,
    unpack_capture,
)
from tests.support.synthetic_rank import make_synthetic_rank

CONTROL_CHARACTER_NAME = "\x1b]0;title\x07\x9b2J\u202e<b>\n"


def make_rank(steps=100, compute=0.1, kernels=100, data=0, idle=0, wait=0, pageable=0, pause=0):
    """Times are in seconds per step, except `pause`: one checkpoint, with the GPU idle."""
    step = compute + data + idle + wait + pageable
    states = {
        "compute": compute * steps,
        "idle": (data + idle) * steps + pause,
        "exposed_communication": wait * steps,
        "exposed_memcpy": pageable * steps,
    }
    copy = {"kind": "host_to_device", "host_memory": "pageable"}
    launches = {compute / kernels: kernels * steps}
    return [
        make_series("steps_total", steps),
        make_series("step_duration_seconds", {step: steps - 2, step + pause + 1e-9: 1}),
        make_series("phase_duration_seconds", {data: steps - 1}, phase="data"),
        make_series("kernel_duration_seconds", launches, op="aten::mm", category="matmul"),
        make_series("op_host_duration_seconds", {1e-5: kernels * steps}, op="aten::mm"),
        make_series("memcpy_duration_seconds", {pageable: steps}, **copy),
        make_series("memcpy_size_bytes", {pageable * 8e9: steps}, **copy),
        *(make_series("gpu_time_seconds_total", seconds, state=s) for s, seconds in states.items()),
    ]


def publish_ranks(writer, *ranks, job="train"):
    for rank_index, all_series in enumerate(ranks):
        writer.publish(Process(job, str(rank_index), started_ns=1), all_series)


def run_report(*flags):
    result = run_stepscope("report", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def get_job_report(*flags):
    (job,) = json.loads(run_report("--format=json", *flags))["jobs"]
    return job


SEND_SERIES = [make_series("collectives_total", 100, collective="send")]
CHECKPOINT_SERIES = [make_series("collectives_total", 4, collective="send")]
UNOBSERVED_SERIES = [make_series("gpu_time_seconds_total", 1000, state="unobserved")]


@pytest.mark.parametrize(
    ("ranks", "findings"),
    [
        pytest.param([make_rank(idle=0.005, data=0.001)], [], id="healthy"),
        pytest.param([make_rank(wait=0.01)] * 4, [], id="healthy and parallel"),
        pytest.param([make_rank(pause=60)], [], id="checkpoint"),
        pytest.param([make_rank(steps=5, data=1, idle=1)], [], id="too few steps"),
        pytest.param([make_rank(idle=0.2) + UNOBSERVED_SERIES], [], id="mostly unobserved"),
        pytest.param([make_rank(data=0.1)], ["starved_by_input"], id="slow loader"),
        pytest.param(
            [make_rank(compute=0.002, kernels=400, idle=0.01)], ["launch_bound"], id="tiny"
        ),
        pytest.param([make_rank(idle=0.2)], ["host_bound"], id="slow logging"),
        pytest.param([make_rank(pageable=0.05)], ["pageable_copies"], id="pageable"),
        pytest.param([make_rank(wait=0.1)] * 2, ["exposed_communication"], id="slow network"),
        pytest.param([make_rank(wait=0.1), make_rank(idle=0.1)], ["straggler"], id="slow host"),
        pytest.param(
            [make_rank(wait=0.1) + SEND_SERIES, make_rank(compute=0.2)], [], id="pipeline"
        ),
        pytest.param(
            [make_rank(wait=0.1) + CHECKPOINT_SERIES, make_rank(idle=0.1)],
            ["straggler"],
            id="distributed checkpoint",
        ),
        pytest.param(
            [make_rank(data=0.05, pageable=0.1)], ["pageable_copies", "starved_by_input"], id="two"
        ),
    ],
)
def test_findings_match_injected_faults(writer, directory, ranks, findings):
    publish_ranks(writer, *ranks)
    assert [finding["id"] for finding in get_job_report("--dir", directory)["findings"]] == findings


@pytest.mark.parametrize(
    ("job", "findings"), [("large", []), ("two_ranks", ["starved_by_input", "straggler"])]
)
def test_findings_match_captured_gpu_jobs(tmp_path, job, findings):
    actual = get_job_report("--dir", unpack_capture(job, tmp_path))["findings"]
    assert [finding["id"] for finding in actual] == findings
    assert all("Rank 1" in finding["summary"] + finding["evidence"] for finding in actual)


def test_text_report_matches_golden_file(writer, directory):
    slow = make_rank(compute=0.15, pageable=0.004)
    publish_ranks(writer, *[make_rank(wait=0.05, pageable=0.004)] * 3, slow)
    text = run_report("--dir", directory)
    assert "Rank 3 is delaying the other ranks." in text
    assert_matches_golden(ROOT / "tests/e2e/golden/report.txt", text)


def test_report_values_match_published_series(writer, directory):
    durations = {milliseconds / 1000: 1 for milliseconds in range(1, 101)}
    evaluation = make_series("range_duration_seconds", durations, range="evaluate")
    publish_ranks(writer, [*make_rank(pageable=0.1), evaluation], make_rank(pageable=0.1))
    job = get_job_report("--dir", directory)
    assert job["step"]["p50_seconds"] == pytest.approx(0.2, rel=0.022)
    assert job["gpu"] == {
        "compute": 0.5,
        "exposed_memcpy": 0.5,
        "idle": 0,
        "exposed_communication": 0,
    }
    (op,), (copy,), (named_range,) = job["ops"], job["copies"], job["ranges"]
    assert (op["calls"], op["total_seconds"], op["host_seconds"]) == pytest.approx((20000, 20, 0.2))
    assert copy["bytes"] / copy["total_seconds"] == pytest.approx(8e9)
    assert (named_range["p50_seconds"], named_range["p99_seconds"]) == pytest.approx(
        (0.05, 0.099), rel=0.022
    )


def test_unmeasured_values_are_null(writer, directory):
    publish_ranks(writer, [])
    job = get_job_report("--dir", directory)
    assert (job["step"], job["gpu"], job["ranks"][0]["steps"]) == (None, None, None)
    assert "too little GPU time was seen" in run_report("--dir", directory)


def test_reports_from_url_and_directory_are_equal(writer, directory):
    publish_ranks(writer, *(make_synthetic_rank(seed) for seed in range(11)))
    writer.process.kill()  # an exited job's report does not depend on the time
    writer.wait()
    with start_exporter(directory) as exporter:
        assert get_job_report("--url", exporter.address) == get_job_report("--dir", directory)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ("401 Unauthorized\r\n\r\n", "unexpected HTTP status 401"),
        ("200 OK\r\nContent-Type: text/html\r\n\r\n", "this is not a stepscope exporter"),
        (f"200 OK\r\nContent-Type: {PROTOBUF}\r\nContent-Length: 999999999\r\n\r\n", "64 MiB"),
        (f"200 OK\r\nContent-Type: {PROTOBUF}\r\nContent-Length: 9\r\n\r\nabc", "truncated"),
        (f"200 OK\r\nContent-Type: {PROTOBUF}\r\nContent-Length: 3\r\n\r\nabc", "not a valid"),
    ],
)
def test_invalid_http_response_is_reported(response, message):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIMEOUT_SECONDS)
        with Program([STEPSCOPE, "report", f"--url=127.0.0.1:{server.getsockname()[1]}"]) as client:
            with server.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(f"HTTP/1.1 {response}".encode())
            assert client.wait() == 1
            assert message in client.log


def test_jobs_are_reported_separately(writer, directory):
    publish_ranks(writer, make_rank(steps=20), job="a")
    publish_ranks(writer, make_rank(steps=30), job="b")
    assert len(json.loads(run_report("--dir", directory, "--format=json"))["jobs"]) == 2
    assert get_job_report("--dir", directory, "--job=b")["ranks"][0]["steps"] == 30


def test_saved_report_prints_same_text_as_live_report(writer, directory, tmp_path):
    publish_ranks(writer, make_rank(data=0.1))
    (tmp_path / "saved.json").write_text(run_report("--dir", directory, "--format=json"))
    assert run_report(tmp_path / "saved.json") == run_report("--dir", directory)


@pytest.mark.parametrize(("compute", "findings"), [(0.1, []), (0.08, []), (0.13, ["slower_op"])])
def test_runs_of_different_length_are_compared_per_step(
    writer, directory, tmp_path, compute, findings
):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    for path, all_series in [(before, make_rank()), (after, make_rank(steps=700, compute=compute))]:
        publish_ranks(writer, all_series)
        path.write_text(run_report("--dir", directory, "--format=json"))
    job = get_job_report("--baseline", before, after)
    assert [finding["id"] for finding in job["findings"]] == findings
    op_delta = {"name": "aten::mm", "before_seconds": 0.1, "after_seconds": compute}
    assert job["comparison"]["ops"] == [pytest.approx(op_delta)]
    assert f"{compute / 0.1 - 1:+.1%}" in run_report("--baseline", before, after)


def test_control_characters_in_names_are_sanitized(writer, directory):
    publish_ranks(
        writer,
        [make_series("range_duration_seconds", {1: 1}, range=CONTROL_CHARACTER_NAME)],
        job=CONTROL_CHARACTER_NAME,
    )
    for command in ("report", "top", "doctor"):
        text = run_stepscope(command, "--dir", directory).stdout
        assert "?]0;title??2J?<b>?" in text
        assert text.replace("\n", "").isprintable()
    assert run_report("--dir", directory, "--format=json").isascii()
    assert get_job_report("--dir", directory)["ranges"][0]["name"] == CONTROL_CHARACTER_NAME


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("job train", "not a report"),
        ("[" * 100000, "not a report"),
        ('{"report_version": 1, "jobs": [{}]}', "not a report"),
        ('{"report_version": 2}', "another version"),
    ],
    ids=["text", "deep", "incomplete", "newer"],
)
def test_invalid_report_file_is_rejected(tmp_path, text, message):
    (tmp_path / "saved.json").write_text(text)
    result = run_stepscope("report", tmp_path / "saved.json")
    assert result.returncode == 1
    assert "saved.json: " in result.stderr
    assert message in result.stderr


def test_missing_job_is_an_error(directory):
    for path, message in [(directory, "stepscope doctor"), (directory / "typo", "No such file")]:
        result = run_stepscope("report", "--dir", path)
        assert result.returncode == 1
        assert message in result.stderr


def run_job(all_series, *flags):
    script = make_publish_command(Process(), all_series, updated_ns=2**62).decode()
    return run_stepscope("run", ANY_PORT, *flags, "--", *PUBLISH_FROM_STDIN, input=script)


def test_run_prints_summary_and_saves_full_report(writer, directory, tmp_path):
    writer.publish(Process("an earlier run"))
    result = run_job(
        make_rank(data=0.1), "--dir", directory, "--report.file", tmp_path / "saved.json"
    )
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert "train: 1 rank, 100 steps" in result.stderr
    assert "starved by its input" in result.stderr
    assert get_job_report(tmp_path / "saved.json")["ops"][0]["name"] == "aten::mm"
    assert "100 steps" not in run_job(make_rank(), "--log.level=warn").stderr


def test_unwritable_report_file_does_not_fail_finished_job():
    early = run_job(make_rank(), "--report.file=/no/such/directory/saved.json")
    assert (early.returncode, early.stdout) == (1, "")
    late = run_job(make_rank(), "--report.file=/dev/full")
    assert (late.returncode, late.stdout) == (0, "ok\n")
    assert "No space left" in late.stderr


def test_running_job_is_discovered_without_source_flag(tmp_path):
    with start_wrapped_job(
        PUBLISH_FROM_STDIN, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.process.stdin.write(make_publish_command(Process(str(tmp_path)), make_rank()))
        job.process.stdin.flush()
        job.process.stdout.readline()
        assert get_job_report("--job", tmp_path)["ranks"][0]["state"] == "running"
        job.process.stdin.close()
        job.wait()
