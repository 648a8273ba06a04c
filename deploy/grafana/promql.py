"""PromQL builders whose results are the same for classic and native histograms."""

from dataclasses import dataclass, replace

JOB_LABELS = 'namespace="$namespace", training_job="$training_job"'
RANK_LABELS = JOB_LABELS + ', rank="$rank"'


@dataclass(frozen=True)
class Rates:
    """Builds rate queries over the series that match `selector`, summed by the labels in `by`."""

    selector: str
    by: str = ""
    window: str = "$__rate_interval"
    offset: str = ""

    def group_by(self, by: str) -> "Rates":
        return replace(self, by=by)

    def get_rate(self, counter: str) -> str:
        return self._format_sum(self._format_rate(counter))

    def get_sum_rate(self, histogram: str) -> str:
        return self._get_field_rate("sum", histogram)

    def get_count_rate(self, histogram: str) -> str:
        return self._get_field_rate("count", histogram)

    def get_mean(self, histogram: str) -> str:
        return f"{self.get_sum_rate(histogram)} / ({self.get_count_rate(histogram)} > 0)"

    def get_bucket_rates(self, histogram: str) -> str:
        return self.group_by(f"{self.by}, le" if self.by else "le").get_rate(f"{histogram}_bucket")

    def get_quantile(self, quantile: float, histogram: str) -> str:
        """The result is absent, rather than NaN, for a histogram with no observations."""
        forms = self.get_rate(histogram), self.get_bucket_rates(histogram)
        return (
            "("
            + " or ".join(f"histogram_quantile({quantile}, {form}) >= 0" for form in forms)
            + ")"
        )

    def get_rule_average(self, rule: str) -> str:
        """Returns a query for the mean of the recording rule `rule` over `window`."""
        return self._format_sum(f"avg_over_time({self._format_range(rule)})")

    def _get_field_rate(self, field: str, histogram: str) -> str:
        native = f"histogram_{field}({self._format_rate(histogram)})"
        return self._format_sum(f"{native} or {self._format_rate(f'{histogram}_{field}')}")

    def _format_rate(self, metric: str) -> str:
        return f"rate({self._format_range(f'stepscope_{metric}')})"

    def _format_range(self, name: str) -> str:
        offset = f" offset {self.offset}" if self.offset else ""
        return f"{name}{{{self.selector}}}[{self.window}]{offset}"

    def _format_sum(self, expression: str) -> str:
        return f"sum by ({self.by}) ({expression})" if self.by else f"sum({expression})"


def divide_by_steps(seconds: str, steps: str) -> str:
    return f"{seconds} / on () group_left () ({steps} > 0)"


def select_dcgm_field(field: str, selector: str) -> str:
    """Selects dcgm-exporter's `field` for the GPUs of the live processes matching `selector`."""
    return f"{field} and on (UUID) gpu:stepscope_in_use{{{selector}}}"
