"""A dashboard's queries, sent to Prometheus as Grafana would send them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

from tests.support.prometheus import Prometheus


@dataclass(frozen=True)
class DashboardView:
    """A time range, and the values of the dashboard's variables."""

    prometheus: Prometheus
    end: float
    seconds: int
    scrape_interval: int
    variables: Mapping[str, str]

    def expand_variables(self, query: str) -> str:
        builtin = {"__rate_interval": f"{4 * self.scrape_interval}s", "__range": f"{self.seconds}s"}
        return Template(query).substitute({**self.variables, **builtin, "__range_s": self.seconds})

    def run_query(self, target: Mapping[str, Any]) -> list[Any]:
        query = self.expand_variables(target["expr"])
        if target["instant"]:
            return self.prometheus.call_api("query", query=query, time=self.end)["result"]
        time_range = {
            "start": self.end - self.seconds,
            "end": self.end,
            "step": self.scrape_interval,
        }
        return self.prometheus.call_api("query_range", query=query, **time_range)["result"]

    def get_variable_values(self, variable: Mapping[str, Any]) -> list[str]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        return self.prometheus.call_api(
            f"label/{label}/values", **{"match[]": self.expand_variables(series)}
        )


def get_panels(dashboard: Mapping[str, Any]) -> list[Any]:
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]
