"""The compose file, as far as it can be checked with no container engine."""

import json
import shutil
from pathlib import Path

from tests.deploy.chart_files import DEPLOY, load_rules, run_command

COMPOSE = DEPLOY / "compose" / "compose.yaml"


def load_services():
    return json.loads(run_command("docker-compose", "-f", COMPOSE, "config", "--format=json"))[
        "services"
    ]


def copy_bind_mounts(service, root):
    for volume in service["volumes"]:
        if volume["type"] == "bind":
            source, target = Path(volume["source"]), root / volume["target"].lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


def test_prometheus_finds_the_rules(tmp_path):
    copy_bind_mounts(load_services()["prometheus"], tmp_path)
    report = run_command("promtool", "check", "config", tmp_path / "etc/prometheus/prometheus.yml")
    assert all(f"{len(load_rules(kind))} rules found" in report for kind in ("record", "alert"))


def test_grafana_finds_its_home_dashboard(tmp_path):
    grafana = load_services()["grafana"]
    copy_bind_mounts(grafana, tmp_path)
    home = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert json.loads((tmp_path / home.lstrip("/")).read_text())["uid"] == "stepscope-job"
