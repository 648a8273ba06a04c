"""The dashboards' JSON, against Grafana's own schema."""

import json
import shutil
from pathlib import Path

import pytest

from tests.deploy.chart_files import CommandError, load_dashboards, run_command
from tests.deploy.panel_queries import get_panels


@pytest.fixture(scope="module")
def check_schema(tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("grafana")
    shutil.copytree(Path(__file__).with_name("grafana"), work_directory, dirs_exist_ok=True)
    run_command(
        "npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", cwd=work_directory
    )

    def type_check(all_dashboards):
        (work_directory / "check.ts").write_text(
            'import type { CheckedDashboard } from "./schema";\n'
            f"export const all: CheckedDashboard[] = {json.dumps(all_dashboards, indent=1)};\n"
        )
        flags = [
            "--noEmit",
            "--strict",
            "--skipLibCheck",
            "--module",
            "preserve",
            "--lib",
            "es2022",
        ]
        run_command(
            work_directory / "node_modules/.bin/tsc", *flags, "check.ts", cwd=work_directory
        )

    return type_check


def test_dashboards_conform_to_schema(check_schema):
    check_schema(list(load_dashboards().values()))


def test_schema_check_rejects_unknown_option(check_schema):
    dashboard = load_dashboards()["job"]
    get_panels(dashboard)[0]["options"]["colourMode"] = "none"
    with pytest.raises(CommandError, match="colourMode"):
        check_schema([dashboard])


@pytest.mark.parametrize("name", load_dashboards())
def test_every_panel_has_title_description_and_unit(name):
    for panel in get_panels(load_dashboards()[name]):
        assert panel["title"] and panel["description"] and panel["fieldConfig"]["defaults"]["unit"]
