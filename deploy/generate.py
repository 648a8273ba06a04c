"""Regenerates the dashboards and the kustomize component: python3 -m deploy.generate"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from deploy.grafana import fleet, job, ops

DEPLOY = Path(__file__).resolve().parent
CHART = DEPLOY / "helm" / "stepscope"


def render_template(template: Path) -> str:
    """Renders `template` in a copy of the chart, so that kustomize and Helm inject alike."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        chart = shutil.copytree(CHART, Path(temporary_directory) / "chart")
        shutil.copy(template, chart / "templates" / "extra.yaml")
        values = "--set=image.repository=stepscope,injection.method=none"
        command = ["helm", "template", str(chart), values, "--show-only=templates/extra.yaml"]
        rendered = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return rendered[rendered.index("# Generated") :].rstrip() + "\n"


def generate_files() -> dict[Path, str]:
    dashboards = {
        "fleet": fleet.build_dashboard(),
        "job": job.build_dashboard(),
        "ops": ops.build_dashboard(),
    }
    files = {
        CHART / "files" / "dashboards" / f"{name}.json": json.dumps(dashboard, indent=1) + "\n"
        for name, dashboard in dashboards.items()
    }
    templates = (DEPLOY / "kustomize").glob("*.tpl")
    return files | {path.with_suffix(""): render_template(path) for path in templates}


if __name__ == "__main__":
    for path, text in generate_files().items():
        path.write_text(text)
