"""The wheel, packed from the development build and installed by pip, and the build backend."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.support.exporter import ANY_PORT
from tests.support.programs import BUILD, LIBRARY, ROOT, STEPSCOPE, run_stepscope

JOB_SCRIPT = """
import os, stepscope
assert os.path.dirname(stepscope.__file__) + "/lib/libstepscope.so" == os.environ[
    "CUDA_INJECTION64_PATH"
]
stepscope.start()
for _ in range(5):
    stepscope.step()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "scripts/pack_wheel.sh", BUILD, output_directory], check=True)
    (wheel_path,) = output_directory.iterdir()
    return wheel_path


@pytest.mark.parametrize("flag", ["--prefix", "--target"])
def test_wheel_command_and_package_share_one_library(wheel, tmp_path, flag):
    prefix = tmp_path / "my [env]"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--ignore-installed"]
    subprocess.run([*pip, flag, prefix, wheel], check=True)
    site_packages = sysconfig.get_path("platlib", vars={"platbase": prefix})
    report = tmp_path / "report.json"
    command = [prefix / "bin/stepscope", "run", ANY_PORT, "--report.file", report]
    environment = os.environ | {"PYTHONPATH": f"{site_packages}:{prefix}"}
    subprocess.run([*command, "--", sys.executable, "-c", JOB_SCRIPT], check=True, env=environment)
    assert json.loads(report.read_text())["jobs"][0]["ranks"][0]["steps"] == 5


def test_wheel_chart_and_command_have_same_version(wheel):
    version = run_stepscope("--version").stdout.split()[1]
    chart = yaml.safe_load((ROOT / "deploy/helm/stepscope/Chart.yaml").read_text())
    assert {wheel.name.split("-")[1], chart["version"], chart["appVersion"]} == {version}


@pytest.mark.parametrize("binary", [STEPSCOPE, LIBRARY], ids=lambda path: path.name)
def test_binary_has_no_debug_information(binary):
    sections = subprocess.check_output(["readelf", "--section-headers", binary], text=True)
    assert ".text" in sections
    assert ".debug_info" not in sections


def test_pip_install_without_conda_client_reports_it_and_does_not_call_sudo_or_apt(tmp_path):
    bin_directory = tmp_path / "bin"
    bin_directory.mkdir()
    for name in ("bash", "cmp", "dirname", "env", "head", "mkdir", "realpath", "sed", "uname"):
        (bin_directory / name).symlink_to(shutil.which(name))
    call_log = tmp_path / "calls"
    for name in ("sudo", "apt-get"):
        (bin_directory / name).write_text(f"#!/bin/sh\necho {name} >>'{call_log}'\n")
        (bin_directory / name).chmod(0o755)
    result = subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site", ROOT],
        env={"PATH": str(bin_directory), "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode != 0
    assert "no conda client is on PATH" in result.stderr
    assert not call_log.exists()
