"""The include checker of the lint step, with the project's rules on a temporary source tree."""

import subprocess
import sys

import pytest

from tests.support.programs import ROOT


def check_include(root, source, header, spelling=None):
    spelling = spelling or f'"{header}"'
    for path, text in {header: "", source: f"\n#include {spelling}\n"}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    scripts = ROOT / "scripts"
    command = [
        sys.executable,
        scripts / "check_includes.py",
        scripts / "include_rules.toml",
        source,
    ]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("common/ipc/a.cc", "common/model/b.h"),
        ("collectors/core/metrics/a.cc", "collectors/core/attribution/b.h"),
        ("collectors/sources/nvml/a.cc", "collectors/sources/nvml/b.h"),
        ("collectors/sources/launch/a.cc", "collectors/platform/b.h"),
        ("collectors/runtime/a.cc", "collectors/sources/python/b.h"),
        ("exporter/cli/a.cc", "exporter/web/b.h"),
        ("tests/unit/a.cc", "collectors/runtime/b.h"),
    ],
)
def test_accepts_allowed_include(tmp_path, source, header):
    result = check_include(tmp_path, source, header)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("source", "header", "spelling"),
    [
        ("common/base/a.h", "common/model/b.h", None),
        ("collectors/core/attribution/a.cc", "collectors/core/estimation/b.h", None),
        ("collectors/core/attribution/a.cc", "collectors/core/recording/b.h", None),
        ("collectors/sources/cupti/a.cc", "collectors/sources/torch/b.h", None),
        ("collectors/sources/cupti/a.cc", "collectors/sources/torch/b.h", '"../torch/b.h"'),
        ("collectors/runtime/a.cc", "config/b.h", "<config/b.h>"),
        ("exporter/cli/a.cc", "collectors/include/stepscope/b.h", "<stepscope/b.h>"),
        ("exporter/http/a.cc", "exporter/store/b.h", None),
        ("exporter/cli/a.cc", "tests/unit/config/b.h", None),
    ],
)
def test_rejects_forbidden_include(tmp_path, source, header, spelling):
    result = check_include(tmp_path, source, header, spelling)
    assert result.returncode == 1
    assert result.stdout.startswith(f"{source}:2: ")
    assert f"may not include {header};" in result.stdout


def test_rejects_directory_without_rule(tmp_path):
    result = check_include(tmp_path, "exporter/new/a.cc", "common/base/b.h")
    assert result.returncode == 1
    assert "exporter/new has no include rule" in result.stdout
