"""The Ops dashboard: one rank's ops, copies and collectives."""

from deploy.grafana.layout import make_dashboard, make_job_variables
from deploy.grafana.panels import (
    Column,
    Json,
    make_bar_gauge,
    make_graph,
    make_table,
    use_logarithmic_scale,
)
from deploy.grafana.promql import JOB_LABELS, RANK_LABELS, Rates

KERNEL = "kernel_duration_seconds"
QUANTILE_NOTE = "Quantiles are within 5% with native histograms, and coarse with classic ones."
# The fraction of the time range in which the rank ran. It corrects the rates of a recent job.
UPTIME_FRACTION = (
    f"scalar(sum(delta(stepscope_last_update_timestamp_seconds{{{RANK_LABELS}}}[$__range]))"
    " / $__range_s)"
)


def make_duration_table(title: str, description: str, keys: list[str], histogram: str) -> Json:
    rates = Rates(RANK_LABELS, by=", ".join(keys), window="$__range")
    return make_table(
        title,
        f"{description} Over the dashboard's time range. {QUANTILE_NOTE}",
        keys,
        [
            Column(
                "Fraction of time",
                "percentunit",
                f"{rates.get_sum_rate(histogram)} / {UPTIME_FRACTION}",
            ),
            Column("Rate", "ops", f"{rates.get_count_rate(histogram)} / {UPTIME_FRACTION}"),
            Column("Mean", "s", rates.get_mean(histogram)),
            Column("Median", "s", rates.get_quantile(0.5, histogram)),
            Column("p99", "s", rates.get_quantile(0.99, histogram)),
        ],
    )


def make_top_op_panels() -> list[Json]:
    seconds_by_op = Rates(RANK_LABELS, by="op", window="$__range").get_sum_rate(KERNEL)
    top = f"topk(10, {seconds_by_op}) / {UPTIME_FRACTION}"
    description = "Kernel time as a fraction of wall time, by the op that launched the kernel."
    return [
        make_bar_gauge(
            "Top ops", f"{description} Over the dashboard's time range.", "percentunit", "op", top
        ),
        make_graph(
            "Top ops over time",
            description,
            "percentunit",
            {"{{op}}": f"topk(10, {Rates(RANK_LABELS, by='op').get_sum_rate(KERNEL)})"},
            stacked=True,
        ),
    ]


def make_copy_panels() -> list[Json]:
    rates, legend = Rates(RANK_LABELS, by="kind, host_memory"), "{{kind}} {{host_memory}}"
    # "device_to_device none" would read as if there were no such copies.
    size, time = (
        f'label_replace({rates.get_sum_rate(histogram)}, "host_memory", "", "host_memory", "none")'
        for histogram in ("memcpy_size_bytes", "memcpy_duration_seconds")
    )
    return [
        make_graph("Bytes copied", "Per second of wall time.", "Bps", {legend: size}),
        use_logarithmic_scale(
            make_graph(
                "Bandwidth",
                "Bytes per second of copy time. Small or pageable copies lower it.",
                "Bps",
                {legend: f"{size} / ({time} > 0)"},
            )
        ),
        make_graph("Copy time", "As a fraction of wall time.", "percentunit", {legend: time}, True),
    ]


def make_collective_panels() -> list[Json]:
    rates, legend = Rates(RANK_LABELS, by="collective"), "{{collective}}"
    quantiles = {"median": 0.5, "p99": 0.99}
    return [
        make_graph(
            "Calls", "NCCL calls per second.", "ops", {legend: rates.get_rate("collectives_total")}
        ),
        make_graph(
            "Message bytes",
            "The size of those calls' messages, not the network traffic.",
            "Bps",
            {legend: rates.get_rate("collective_bytes_total")},
        ),
        make_graph(
            "Duration",
            f"GPU time of an NCCL kernel, waiting for peers included. {QUANTILE_NOTE}",
            "s",
            {
                f"{legend} {name}": rates.get_quantile(quantile, "collective_duration_seconds")
                for name, quantile in quantiles.items()
            },
        ),
    ]


def build_dashboard() -> Json:
    kernels = make_duration_table(
        "Kernels by op", "GPU time of each kernel.", ["op", "category"], KERNEL
    )
    host_tables = [
        make_duration_table(
            "Ops on the host",
            "Host time of each call, excluding nested ops.",
            ["op"],
            "op_host_duration_seconds",
        ),
        make_duration_table(
            "Named ranges", "Host time of each range.", ["range"], "range_duration_seconds"
        ),
    ]
    return make_dashboard(
        "Ops",
        "Which ops, copies and collectives take one rank's GPU time.",
        make_job_variables(f'{{__name__=~"stepscope_{KERNEL}(_count)?", {JOB_LABELS}}}'),
        {
            "GPU": [make_top_op_panels(), [kernels]],
            "Copies": [make_copy_panels()],
            "Collectives": [make_collective_panels()],
            "Host": [[panel] for panel in host_tables],
        },
    )
