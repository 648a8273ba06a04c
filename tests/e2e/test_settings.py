"""Settings from flags, environment variables and the file, at startup and on reload."""

import os
import signal

import pytest

from tests.support.exporter import ANY_PORT, start_exporter
from tests.support.programs import ROOT, run_stepscope, wait_until
from tests.support.segments import Process


@pytest.fixture
def config_path(tmp_path):
    return tmp_path / "settings.yaml"


def test_check_config_accepts_example():
    result = run_stepscope("check-config", ROOT / "config/example.yaml")
    assert (result.returncode, result.stderr) == (0, "")


def test_invalid_file_is_rejected_with_line_and_key_before_job_starts(config_path):
    config_path.write_text("detail: op\ncollectors:\n  torh: false\n")
    message = f'{config_path}:3: collectors.torh: unknown key "torh"; did you mean "torch"?'
    for result in (
        run_stepscope("check-config", config_path),
        run_stepscope("run", ANY_PORT, "--config.file", config_path, "--", "echo", "started"),
    ):
        assert (result.returncode, result.stdout) == (1, "")
        assert message in result.stderr


def test_invalid_environment_variable_is_reported():
    result = run_stepscope("serve", ANY_PORT, env={"STEPSCOPE_OVERHEAD_BUDGET": "lots"})
    assert result.returncode == 2
    assert "STEPSCOPE_OVERHEAD_BUDGET" in result.stderr


@pytest.mark.parametrize(
    ("flags", "env_vars", "expected"),
    [
        ([], {}, b"from-file"),
        ([], {"STEPSCOPE_JOB": "from-environment"}, b"from-environment"),
        (["--job=from-flag"], {"STEPSCOPE_JOB": "from-environment"}, b"from-flag"),
    ],
)
def test_precedence_is_flag_then_environment_then_file(
    directory, config_path, flags, env_vars, expected
):
    config_path.write_text("training_job: from-file")
    with start_exporter(
        directory, "--config.file", config_path, *flags, env={**os.environ, **env_vars}
    ):
        assert expected in (directory / "control").read_bytes()


def test_config_map_update_propagates_to_scrapes_and_collectors(
    writer, directory, tmp_path, config_path
):
    def mount_config_map(name):
        (tmp_path / name).write_text(f"training_job: {name}\nlabels: {{team: {name}}}")
        (tmp_path / "link").symlink_to(name)
        (tmp_path / "link").rename(config_path)

    mount_config_map("speech")
    writer.publish(Process())
    with start_exporter(directory, "--config.file", config_path) as exporter:
        assert exporter.scrape().select("process_up", team="speech")
        mount_config_map("vision")
        wait_until(lambda: exporter.scrape().select("process_up", team="vision"))
        assert b"vision" in (directory / "control").read_bytes()


def test_failed_reload_keeps_previous_settings(writer, directory, config_path):
    config_path.write_text("labels: {team: speech}")
    writer.publish(Process())
    with start_exporter(directory, "--config.file", config_path) as exporter:
        config_path.write_text("labels: {team: vision}\ndetail: everything")
        exporter.process.send_signal(signal.SIGHUP)
        exporter.wait_for_log(r"settings.yaml:2: detail: .*keeping the earlier settings")
        scrape = exporter.scrape()
        assert scrape.select("process_up", team="speech")
        assert scrape.get_value("exporter_config_last_reload_successful") == 0
