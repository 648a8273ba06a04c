"""A real Prometheus server on loopback, and promtool."""

from __future__ import annotations

import json
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.support.programs import TIMEOUT_SECONDS, Program, wait_until
from tests.support.scrape import Sample

_NO_PROXY_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def has_native_histograms() -> bool:
    usage = subprocess.run(["prometheus", "--help"], capture_output=True, text=True, check=False)
    return "native-histograms" in usage.stdout + usage.stderr


def get_promtool_errors(text: str) -> str:
    """Returns the errors of `promtool check metrics` for the scrape `text`, or "" if it passes."""
    command = ["promtool", "check", "metrics"]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return (result.stdout + result.stderr) if result.returncode else ""


class Prometheus(Program):
    """Scrapes `targets` (each HOST:PORT), and stores its configuration and data in `directory`."""

    def __init__(
        self,
        directory: Path,
        targets: Sequence[str],
        native_histograms: bool = False,
        scrape_options: Mapping[str, Any] | None = None,
        rule_files: Sequence[Path] = (),
        interval: str = "1s",
    ) -> None:
        job = {"job_name": "stepscope", "static_configs": [{"targets": list(targets)}]}
        config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rule_files],
            "scrape_configs": [{**job, **(scrape_options or {})}],
        }
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "prometheus.yml").write_text(json.dumps(config))
        self.address = f"127.0.0.1:{find_free_port()}"
        flags = [
            f"--config.file={directory / 'prometheus.yml'}",
            f"--storage.tsdb.path={directory / 'data'}",
            f"--web.listen-address={self.address}",
            *(["--enable-feature=native-histograms"] if native_histograms else []),
        ]
        super().__init__(["prometheus", *flags])
        self.wait_for_log("Server is ready")

    def call_api(self, path: str, **parameters: object) -> Any:
        """Returns the `data` field of the response to GET /api/v1/`path`."""
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with _NO_PROXY_OPENER.open(url, timeout=TIMEOUT_SECONDS) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path} {parameters}: {error.read().decode()}") from None

    def query(self, expression: str) -> list[Sample]:
        """Evaluates `expression`, which must yield an instant vector of floats."""
        return [
            Sample(
                result["metric"].pop("__name__", ""), result["metric"], float(result["value"][1])
            )
            for result in self.call_api("query", query=expression)["result"]
        ]

    def wait_for_result(self, expression: str) -> list[Sample]:
        """Polls until `expression` has a non-empty result. Target discovery takes 5 s."""
        return wait_until(lambda: self.query(expression))
