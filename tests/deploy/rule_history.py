"""Records a simulated job as the input series of a promtool test, and runs the rules on them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tests.deploy.chart_files import RULE_FILES, load_rules, run_command
from tests.deploy.monitoring import make_pod_labels
from tests.deploy.simulated_job import Job

# The longest scrape interval that the chart allows.
INTERVAL_SECONDS = 30
JOB_LABELS = {"namespace": "training", "team": "speech", "training_job": "gpt"}


def format_selector(name: str, labels: Mapping[str, object]) -> str:
    return (
        name
        + "{"
        + ",".join(f'{key}="{value}"' for key, value in labels.items() if value != "")
        + "}"
    )


class History:
    def __init__(self, job: Job, directory: Path) -> None:
        self.job = job
        self.unreachable_nodes: set[str] = set()
        # Series of other exporters, and of sidecars, by selector.
        self.constants: dict[str, float] = {}
        self._file = directory / "test.yaml"
        self._scrapes: list[dict[str, float]] = []

    def record_activity(
        self, minutes: float, activity: Callable[..., None], **options: Any
    ) -> None:
        for _ in range(int(minutes * 60 / INTERVAL_SECONDS)):
            self._scrapes.append(dict(self._generate_samples()) | self.constants)
            activity(INTERVAL_SECONDS, **options)

    def assert_no_alerts(self) -> None:
        self._run_promtool(promql_expr_test=[self._expect_fired_alerts([])])

    def assert_fires(self, alert: str, labels: Mapping[str, object], description: str) -> None:
        """Asserts that `alert` fires with `labels` at the end, and that no other alert fired."""
        rule = load_rules("alert")[alert]
        labels = {key: str(value) for key, value in {**labels, **rule["labels"]}.items()}
        annotations = {"summary": rule["annotations"]["summary"], "description": description}
        expected = [{"exp_labels": labels, "exp_annotations": annotations}]
        self._run_promtool(
            alert_rule_test=[
                {"eval_time": self._end_time, "alertname": alert, "exp_alerts": expected}
            ],
            promql_expr_test=[
                self._expect_fired_alerts([{"alertname": alert, "rank": labels.get("rank", "")}])
            ],
        )

    def assert_fired(self, *alerts: Mapping[str, object]) -> None:
        """Asserts that exactly `alerts` fired. Each has an alertname and optionally a rank."""
        self._run_promtool(promql_expr_test=[self._expect_fired_alerts(list(alerts))])

    def assert_value(self, expression: str, value: float) -> None:
        self._run_promtool(promql_expr_test=[self._make_expectation(expression, [{}], value)])

    @property
    def _end_time(self) -> str:
        return f"{(len(self._scrapes) - 1) * INTERVAL_SECONDS}s"

    def _generate_samples(self) -> Iterator[tuple[str, float]]:
        for node in {rank.node for rank in self.job.ranks} - self.unreachable_nodes:
            target = {**make_pod_labels(node), "instance": node, "job": "stepscope"}
            ranks = [rank for rank in self.job.ranks if rank.node == node]
            yield (
                format_selector("stepscope_exporter_writers", target),
                sum(rank.alive for rank in ranks),
            )
            for rank in ranks:
                common = {**target, **JOB_LABELS, "rank": rank.index}
                yield format_selector("stepscope_process_up", common), int(rank.alive)
                for (metric, series_labels), value in rank.series.items():
                    name, labels = f"stepscope_{metric}", {**common, **dict(series_labels)}
                    if isinstance(value, Mapping):
                        yield (
                            format_selector(f"{name}_sum", labels),
                            sum(observation * count for observation, count in value.items()),
                        )
                        yield format_selector(f"{name}_count", labels), sum(value.values())
                    elif rank.alive or metric != "phase_active":
                        yield format_selector(name, labels), value

    def _format_values(self, series: str) -> str:
        previous_scrapes = [{}, *self._scrapes]
        return " ".join(
            f"{current[series]:f}" if series in current else "stale" if series in previous else "_"
            for previous, current in zip(previous_scrapes, self._scrapes, strict=False)
        )

    def _make_expectation(
        self, expression: str, label_sets: list[Mapping[str, object]], value: float
    ) -> Any:
        samples = [{"labels": format_selector("", labels), "value": value} for labels in label_sets]
        return {"expr": expression, "eval_time": self._end_time, "exp_samples": samples}

    def _expect_fired_alerts(self, alerts: list[Mapping[str, object]]) -> Any:
        fired = 'group by (alertname, rank) (max_over_time(ALERTS{alertstate="firing"}[1d]))'
        return self._make_expectation(fired, alerts, 1)

    def _run_promtool(self, **expectations: Any) -> None:
        names = sorted(set().union(*self._scrapes))
        inputs = [{"series": name, "values": self._format_values(name)} for name in names]
        test = {
            "rule_files": [str(path) for path in RULE_FILES],
            "evaluation_interval": f"{INTERVAL_SECONDS}s",
            "group_eval_order": ["stepscope.recording", "stepscope.alerts"],
            "tests": [{"interval": f"{INTERVAL_SECONDS}s", "input_series": inputs, **expectations}],
        }
        self._file.write_text(json.dumps(test))
        run_command("promtool", "test", "rules", self._file)
