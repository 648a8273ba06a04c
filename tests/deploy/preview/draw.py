"""Draws docs/images from the captured jobs, with Grafana's components but no Grafana server."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import tempfile
import time
from itertools import takewhile
from pathlib import Path
from typing import Any

from tests.deploy.captured_jobs import MAIN_JOB, make_variables, replay_captures
from tests.deploy.chart_files import load_dashboards, run_command
from tests.deploy.monitoring import CHART_SCRAPE_SECONDS
from tests.deploy.panel_queries import DashboardView, get_panels
from tests.support.programs import ROOT
from tests.support.prometheus import Prometheus

CAPTION = "A preview, not Grafana: captured GPU jobs replayed in a loop."
# For each image, the job that it shows and the first omitted section. The omitted sections show
# fake exporters' metrics, or metrics that are meaningless for a looped replay or for that job.
IMAGES = {
    "fleet": (MAIN_JOB, "Allocations"),
    "job": (MAIN_JOB, "What changed"),
    "ops": ("large", "Collectives"),
}
ROW_PIXELS = 38
# Rates over two minutes are too low until there are two minutes of data.
WARM_UP_SECONDS = 180


def build_page(work_directory: Path) -> None:
    shutil.copytree(Path(__file__).parent, work_directory, dirs_exist_ok=True)
    run_command(
        "npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", cwd=work_directory
    )
    flags = [
        "--bundle",
        "--format=esm",
        "--jsx=automatic",
        "--loader:.ttf=empty",
        "--minify",
        "--outfile=page.js",
    ]
    run_command(
        work_directory / "node_modules/.bin/esbuild", "page.jsx", *flags, cwd=work_directory
    )


def truncate_dashboard(section: str, dashboard: Any) -> Any:
    kept_panels = takewhile(
        lambda panel: not panel["title"].startswith(section), dashboard["panels"]
    )
    return dashboard | {"panels": list(kept_panels)}


def draw_dashboard(
    work_directory: Path, dashboard: Any, view: DashboardView, image_path: Path
) -> None:
    for panel in dashboard["panels"]:
        panel["title"] = view.expand_variables(panel["title"])
    for panel in get_panels(dashboard):
        for target in panel["targets"]:
            target["result"] = view.run_query(target)
            target["legendFormat"] = view.expand_variables(target["legendFormat"])
    data = {
        "dashboard": dashboard,
        "caption": CAPTION,
        "from": view.end - view.seconds,
        "to": view.end,
    }
    (work_directory / "data.js").write_text(f"Object.assign(window, {json.dumps(data)})")
    (work_directory / "page.html").write_text(
        '<!DOCTYPE html><meta charset="utf-8"><link rel="stylesheet" href="page.css">'
        '<div id="root"></div><script src="data.js"></script>'
        '<script type="module" src="page.js"></script>'
    )
    row_count = max(panel["gridPos"]["y"] + panel["gridPos"]["h"] for panel in dashboard["panels"])
    run_command(
        "chromium",
        *["--no-sandbox"] * (os.geteuid() == 0),
        *("--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"),
        *("--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *("--allow-file-access-from-files", "--virtual-time-budget=5000"),
        f"--user-data-dir={work_directory / 'profile'}",
        f"--window-size=1500,{(row_count + 2) * ROW_PIXELS}",
        f"--screenshot={work_directory / 'page.png'}",
        work_directory / "page.html",
    )
    run_command(
        "pngquant",
        "--force",
        "--nofs",
        "--strip",
        "--output",
        image_path,
        work_directory / "page.png",
    )


def draw_all(work_directory: Path, prometheus: Prometheus, seconds: int) -> None:
    for name, (job, end_section) in IMAGES.items():
        variables = make_variables(earlier="15m") | {"training_job": job}
        view = DashboardView(prometheus, time.time(), seconds, CHART_SCRAPE_SECONDS, variables)
        draw_dashboard(
            work_directory,
            truncate_dashboard(end_section, load_dashboards()[name]),
            view,
            ROOT / "docs" / "images" / f"{name}.png",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=8, help="the time range to draw")
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as directory, replay_captures(Path(directory)) as servers:
        page = Path(directory) / "page"
        build_page(page)
        time.sleep(WARM_UP_SECONDS + seconds)
        draw_all(page, servers["native"], seconds)


if __name__ == "__main__":
    main()
