"""A parser for the Prometheus text exposition format."""

from __future__ import annotations

import re
from dataclasses import dataclass

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


def get_full_name(metric: str) -> str:
    return metric if metric.startswith("stepscope_") else f"stepscope_{metric}"


def _unescape_label_value(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


def _parse_sample(line: str) -> Sample:
    match = _SAMPLE.fullmatch(line)
    if not match:
        raise ValueError(f"invalid sample line: {line!r}")
    labels = {name: _unescape_label_value(value) for name, value in _LABEL.findall(match[2] or "")}
    return Sample(match[1], labels, float(match[3]))


class Scrape:
    """Metric names may omit the `stepscope_` prefix. Keyword arguments select by label."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.samples = [_parse_sample(line) for line in text.split("\n") if line and line[0] != "#"]
        if len({(s.name, *sorted(s.labels.items())) for s in self.samples}) != len(self.samples):
            raise ValueError(f"the scrape has duplicate series:\n{text}")

    @property
    def native_series_count(self) -> int:
        """The series count with native histograms, where each histogram is one series."""
        return sum(not sample.name.endswith(("_bucket", "_sum")) for sample in self.samples)

    def select(self, metric: str, /, **labels: str) -> list[Sample]:
        name = get_full_name(metric)
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def get_value(self, metric: str, /, **labels: str) -> float:
        """Returns the value of the matching sample. Raises LookupError unless there is one."""
        matches = self.select(metric, **labels)
        if len(matches) != 1:
            raise LookupError(f"{len(matches)} samples of {metric} match {labels}: {matches}")
        return matches[0].value

    def get_total(self, metric: str, /, **labels: str) -> float:
        return sum(sample.value for sample in self.select(metric, **labels))

    def sum_by(self, label: str, metric: str, /, **labels: str) -> dict[str, float]:
        """Equivalent to PromQL's `sum by (label)`."""
        totals: dict[str, float] = {}
        for sample in self.select(metric, **labels):
            key = sample.labels.get(label, "")
            totals[key] = totals.get(key, 0.0) + sample.value
        return totals
