"""`stepscope serve` with writers that are killed, restart, or run as another user."""

import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.exporter import ANY_PORT, Exporter, start_exporter
from tests.support.programs import STEPSCOPE, Program, can_unshare, wait_until
from tests.support.segments import (
    WRITE_SEGMENTS,
    Process,
    Writer,
    make_publish_command,
    make_series,
)

KILL_COUNT = int(os.environ.get("KILL_ROUNDS", 50))
STEP_SERIES = [make_series("steps_total", 7)]


def test_sigterm_waits_for_final_scrape_of_killed_trainer(writer, directory):
    with start_exporter(directory, "--final-scrape-wait=1h") as exporter:
        exporter.scrape()
        writer.publish(Process(), STEP_SERIES)
        writer.process.kill()
        writer.wait()
        exporter.process.send_signal(signal.SIGTERM)
        exporter.wait_for_log("waiting for one last scrape")
        assert exporter.request("/-/healthy").status == 200  # a probe is not the final scrape
        last = exporter.scrape()
        assert (last.get_value("steps_total"), last.get_value("process_up")) == (7, 0)
        assert exporter.wait() == 0


@pytest.mark.parametrize(("wait", "signals"), [("100ms", []), ("1h", [signal.SIGTERM])])
def test_final_scrape_wait_ends_on_timeout_or_second_signal(writer, directory, wait, signals):
    writer.publish(Process(), STEP_SERIES)
    with start_exporter(directory, "--final-scrape-wait", wait) as exporter:
        exporter.scrape()
        exporter.process.send_signal(signal.SIGTERM)
        exporter.wait_for_log("waiting for one last scrape")
        for number in signals:
            exporter.process.send_signal(number)
        assert exporter.wait() == 0


@pytest.mark.parametrize("has_data", [False, True])
def test_final_scrape_wait_requires_data_and_scraper(writer, directory, has_data):
    with start_exporter(directory, "--final-scrape-wait=1h") as exporter:
        if has_data:
            writer.publish(Process(), STEP_SERIES)
        else:
            exporter.scrape()
        exporter.process.send_signal(signal.SIGTERM)
        assert exporter.wait() == 0


def test_scrape_is_consistent_when_writers_are_killed(directory, tmp_path, exporter):
    def make_snapshot(steps):
        durations = {2 ** (i / 16): steps for i in range(-200, 200)}
        return [
            make_series("steps_total", 400 * steps),
            make_series("step_duration_seconds", durations),
        ]

    script = tmp_path / "script"
    process = Process()
    script.write_bytes(
        b"".join(make_publish_command(process, make_snapshot(n)) for n in range(1, 500))
    )
    rng = random.Random(0)
    for _ in range(KILL_COUNT):
        with (
            script.open() as lines,
            subprocess.Popen(
                [WRITE_SEGMENTS, directory], stdin=lines, stdout=subprocess.PIPE
            ) as job,
        ):
            job.stdout.read(len("ok\n") * rng.randint(1, 20))
            during = exporter.scrape()
            job.kill()
        for scrape in (during, exporter.scrape()):
            assert scrape.get_total("exporter_skipped_files") == 0
            assert (
                scrape.get_total("steps_total")
                == scrape.get_total("step_duration_seconds_count")
                > 0
            )
            buckets = list(scrape.sum_by("le", "step_duration_seconds_bucket").values())
            assert buckets == sorted(buckets)
            assert buckets[-1] == scrape.get_total("steps_total")


def test_exporter_killed_during_scrape_does_not_affect_writer(writer, directory):
    process = Process()
    for steps in range(KILL_COUNT):
        writer.publish(process, [make_series("steps_total", steps)])
        with start_exporter(directory) as exporter, exporter.connect() as client:
            scrape = exporter.scrape()
            assert (scrape.get_value("steps_total"), scrape.get_value("process_up")) == (steps, 1)
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            exporter.process.kill()


def test_overlapping_restarts_keep_files_and_series_bounded(writer, directory, exporter):
    old = Process()
    writer.publish(old, STEP_SERIES)
    for restart in range(1000):
        new = Process()
        writer.publish(new, STEP_SERIES)
        if restart % 10 == 0:
            assert exporter.scrape().get_value("exporter_writers") == 2
        writer.mark_exited(old)
        old = new
    assert len(exporter.scrape().select("steps_total")) <= 12
    assert len(list(directory.glob("*.segment"))) <= 12


def test_invalid_files_are_counted_and_other_ranks_are_served(
    writer, directory, tmp_path, exporter
):
    writer.publish(Process(), STEP_SERIES)
    (valid_segment,) = directory.glob("*.segment")
    valid_bytes = valid_segment.read_bytes()
    (directory / "empty.segment").touch()
    (directory / "garbage.segment").write_bytes(random.Random(0).randbytes(9999))
    (directory / "truncated.segment").write_bytes(valid_bytes[:-1])
    (directory / "huge.segment").touch()
    os.truncate(directory / "huge.segment", 2**36)
    (directory / "newer.segment").write_bytes(valid_bytes[:8] + b"\x7f" + valid_bytes[9:])
    (directory / "link.segment").symlink_to(valid_segment)
    (directory / "directory.segment").mkdir()
    os.mkfifo(directory / "fifo.segment")
    scrape = exporter.scrape()
    assert scrape.sum_by("rank", "steps_total") == {"0": 7}
    skipped = {k: n for k, n in scrape.sum_by("reason", "exporter_skipped_files").items() if n}
    assert skipped == {"corrupt": 4, "other_version": 1, "not_a_file": 3}


def test_file_resized_during_read_does_not_affect_other_segments(writer, directory, exporter):
    writer.publish(Process("copied"), STEP_SERIES)
    (original,) = directory.glob("*.segment")
    script = 'while :; do cat "$0" /dev/zero | head -c 9M >"$1"; done'
    with Program(["sh", "-c", script, original, directory / "changing.segment"]):
        writer.publish(Process(), STEP_SERIES)
        wait_until((directory / "changing.segment").exists)
        for _ in range(100):
            scrape = exporter.scrape()
            assert scrape.get_value("steps_total", training_job="train") == 7
            assert {sample.value for sample in scrape.select("steps_total")} == {7}


def test_control_file_symlink_is_not_followed(directory, tmp_path):
    (tmp_path / "link_target").write_text("weights")
    (directory / "control").symlink_to(tmp_path / "link_target")
    with start_exporter(directory):
        assert not (directory / "control").is_symlink()
    assert (tmp_path / "link_target").read_text() == "weights"


def test_deleted_directory_is_recreated(writer, directory, exporter):
    directory.rename(directory.with_name("renamed"))
    wait_until((directory / "control").exists)
    writer.publish(Process(), STEP_SERIES)
    assert exporter.scrape().get_value("steps_total") == 7


def test_writer_with_different_user_and_pid_namespace_is_read():
    if os.geteuid() != 0 or not can_unshare("--pid", "--fork"):
        pytest.skip("needs root and PID namespaces")
    with tempfile.TemporaryDirectory(dir="/tmp") as volume:
        os.chmod(volume, 0o777)  # the mode of a Kubernetes emptyDir

        def make_container_command(user, program):
            identity = [f"--reuid={user}", f"--regid={user}", "--clear-groups", "--pdeathsig=keep"]
            copy = shutil.copy(program, volume)
            os.chmod(copy, 0o755)
            return ["unshare", "--pid", "--kill-child", "setpriv", *identity, copy]

        sidecar = [*make_container_command(65532, STEPSCOPE), "serve", "--dir", volume, ANY_PORT]
        with Exporter(sidecar) as exporter:
            with Writer(
                Path(volume), make_container_command(1000, WRITE_SEGMENTS), umask=0o077
            ) as writer:
                writer.publish(Process(), STEP_SERIES)
                assert exporter.scrape().get_value("process_up") == 1
            wait_until(lambda: exporter.scrape().get_value("process_up") == 0)
            assert exporter.scrape().get_value("steps_total") == 7


@pytest.mark.parametrize(
    ("setup_command", "rejected"),
    [
        ("true", False),
        ("mkdir -m 755 $directory", True),
        ("mkdir -m 700 /dev/shm/elsewhere && ln -s elsewhere $directory", True),
        ("mkdir -m 700 $directory && chown 1000 $directory", True),
    ],
)
def test_default_directory_must_be_private(setup_command, rejected):
    if os.geteuid() != 0 or not can_unshare("--mount"):
        pytest.skip("needs root and a mount namespace, to isolate the default directory")
    script = f"""mount -t tmpfs none /dev/shm && directory=/dev/shm/stepscope-0 &&
        {setup_command} && exec "$0" serve {ANY_PORT}"""
    command = ["unshare", "--mount", "sh", "-c", script, STEPSCOPE]
    if rejected:
        with pytest.raises(RuntimeError, match="cannot use the directory /dev/shm/stepscope-0"):
            Exporter(command)
        return
    with Exporter(command) as exporter:
        created = Path(f"/proc/{exporter.process.pid}/root/dev/shm/stepscope-0")
        assert created.stat().st_mode & 0o777 == 0o700
