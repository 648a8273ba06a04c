"""The installed package, the examples and the C++ headers."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.exporter import ANY_PORT
from tests.support.programs import BUILD, ROOT
from tests.workloads.api_checks import make_package_command, write_settings
from tests.workloads.launcher import run_to_completion

EXAMPLES = ROOT / "examples"


def run_command(*command, **env_vars):
    return subprocess.check_output(command, env=os.environ | env_vars, text=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation prefix that was relocated after the install, like an unpacked archive."""
    parent = tmp_path_factory.mktemp("package")
    run_command("cmake", "--install", BUILD, "--prefix", parent / "installed")
    return (parent / "installed").rename(parent / "moved")


def test_find_package_builds_c_example(prefix, tmp_path, directory):
    run_command(
        "cmake", "-G", "Ninja", "-S", EXAMPLES, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run_command("cmake", "--build", tmp_path)
    scrape, job = run_to_completion(directory, [tmp_path / "train_c"])
    assert job.stdout == "weight 3.00\n"
    assert scrape.get_value("steps_total") == 100
    assert scrape.get_value("samples_total") == 3200
    assert scrape.sum_by("phase", "phase_duration_seconds_count") == {
        "forward": 99,
        "optimizer": 99,
    }
    assert scrape.sum_by("range", "range_duration_seconds_count") == {"sgd": 100}
    assert 0 < scrape.get_value("custom_value", metric="loss") < 1e-6


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_pkg_config_builds_c99_example_for_installed_program(prefix, tmp_path):
    path = str(prefix / "lib/pkgconfig")
    flags = shlex.split(
        run_command("pkg-config", "--cflags", "--libs", "stepscope", PKG_CONFIG_PATH=path)
    )
    strict_flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run_command("cc", *strict_flags, EXAMPLES / "train.c", *flags, "-o", tmp_path / "train")
    command = [prefix / "bin/stepscope", "run", ANY_PORT, "--", tmp_path / "train"]
    assert run_command(*command, LD_LIBRARY_PATH=str(prefix / "lib")) == "weight 3.00\n"


def test_python_example_exports_expected_metrics(directory):
    scrape, job = run_to_completion(
        directory, make_package_command([sys.executable, EXAMPLES / "train.py"])
    )
    assert "256x256" in job.stdout
    assert scrape.get_value("steps_total") == 100
    assert scrape.get_value("samples_total") == 3200
    assert scrape.get_value("custom_value", metric="learning_rate") == 0.01
    phases = ["data", "forward", "backward", "optimizer"]
    assert scrape.sum_by("phase", "phase_duration_seconds_count") == dict.fromkeys(phases, 99)
    timers = scrape.sum_by("timer", "timer_duration_seconds_count")
    assert timers == {"backward": 100, "matmul/64x64": 50, "matmul/256x256": 50}


def test_cpp_headers_work_and_calls_during_exit_are_safe(tmp_path, directory):
    flags = write_settings(tmp_path, "op_events: always")
    scrape, job = run_to_completion(directory, [BUILD / "bin/cpp_client"], *flags, FAKE_NO_GAPS="1")
    assert job.stdout.splitlines() == [
        "error: the timer has not been started",
        "error: the timer has not been stopped",
        "times agree: 1",
        "   median us     spread us        min us        max us  case",
        "        1.00          0.00          1.00          1.00  short",
        "     2000.00          0.00       2000.00       2000.00  long",
        "error: callable failed",
    ]
    assert scrape.get_value("timer_duration_seconds_sum", timer="spin/long") == pytest.approx(0.018)
    assert scrape.get_value("range_duration_seconds_count", range="timed") == 1
    assert scrape.get_value("tokens_total") >= 1
