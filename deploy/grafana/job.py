"""The Job dashboard: step time, its breakdown, a comparison of ranks, and changes over time."""

from collections.abc import Callable

from deploy.grafana.layout import make_choice_variable, make_dashboard, make_job_variables
from deploy.grafana.panels import (
    Column,
    Json,
    make_bar_gauge,
    make_graph,
    make_heatmap,
    make_stat,
    make_table,
)
from deploy.grafana.promql import (
    JOB_LABELS,
    RANK_LABELS,
    Rates,
    divide_by_steps,
    select_dcgm_field,
)

STEP = "step_duration_seconds"
LAST_STEP = f"job:stepscope_last_step_seconds:median{{{JOB_LABELS}}}"
GPU_TIME = "job_state:stepscope_gpu_time_seconds:rate2m"
UP = f"rank:stepscope_up{{{JOB_LABELS}}}"


def select_rank_fraction(state: str) -> str:
    return f'rank_state:stepscope_gpu_time:ratio2m{{{JOB_LABELS}, state="{state}"}}'


def summarize_ranks(series: str) -> dict[str, str]:
    """Returns the maximum, median and minimum of `series`: three lines for any rank count."""
    return {
        "highest": f"max({series})",
        "median": f"quantile(0.5, {series})",
        "lowest": f"min({series})",
    }


def get_phase_seconds(rates: Rates) -> str:
    return rates.group_by("phase").get_rule_average(
        "job_phase:stepscope_phase_duration_seconds:mean2m"
    )


def get_state_seconds(rates: Rates) -> str:
    steps = rates.get_rule_average("job:stepscope_steps:rate2m")
    return divide_by_steps(rates.group_by("state").get_rule_average(GPU_TIME), steps)


def get_category_seconds(rates: Rates) -> str:
    seconds = rates.group_by("category").get_rule_average(
        "job_category:stepscope_kernel_time_seconds:rate2m"
    )
    return divide_by_steps(seconds, rates.get_rule_average("job:stepscope_steps:rate2m"))


def get_op_seconds(rates: Rates) -> str:
    return divide_by_steps(
        rates.group_by("op").get_sum_rate("kernel_duration_seconds"), rates.get_rate("steps_total")
    )


def get_change(seconds: Callable[[Rates], str], selector: str = JOB_LABELS) -> str:
    """Subtracts `seconds` at $earlier from its current value. A missing series counts as zero."""
    current, baseline = (
        f"({seconds(Rates(selector, window='5m', offset=offset))})" for offset in ("", "$earlier")
    )
    return (
        f"({current} - {baseline}) or ({current} and on () {baseline})"
        f" or (-{baseline} and on () {current})"
    )


def make_summary_panels() -> list[Json]:
    return [
        make_stat("Step time", "The last step, as the median of the ranks.", "s", LAST_STEP),
        make_stat(
            "Steps",
            "Parameter updates since the processes started.",
            "none",
            f"max(stepscope_steps_total{{{JOB_LABELS}}})",
        ),
        make_stat(
            "Since the last step",
            "Lags by up to one scrape interval and one rule evaluation interval.",
            "s",
            f"job:stepscope_seconds_since_step:min{{{JOB_LABELS}}}",
        ),
        make_stat("Ranks", "Live training processes.", "none", f"count({UP})"),
        make_stat(
            "Computing",
            "The fraction of GPU time in which a compute kernel runs.",
            "percentunit",
            f'sum({GPU_TIME}{{{JOB_LABELS}, state="compute"}}) / sum({GPU_TIME}{{{JOB_LABELS}}})',
        ),
        make_stat(
            "Overhead",
            "The maximum over the ranks of stepscope's estimated overhead.",
            "percentunit",
            f"max(stepscope_overhead_ratio{{{JOB_LABELS}}})",
        ),
    ]


def make_step_time_panels() -> list[Json]:
    rank = Rates(RANK_LABELS)
    return [
        make_graph(
            "Step time",
            "The mean and the 99th percentile are the selected rank's, and include pauses. With "
            "classic histograms the percentile is accurate only to a factor of two.",
            "s",
            {
                "last step": LAST_STEP,
                "mean": rank.get_mean(STEP),
                "p99": rank.get_quantile(0.99, STEP),
                "last step, $earlier earlier": f"{LAST_STEP} offset $earlier",
            },
        ),
        make_heatmap(
            "Step times of rank $rank",
            "Steps per second, by duration.",
            "s",
            rank.get_rate(STEP),
            rank.get_bucket_rates(STEP),
        ),
    ]


def make_breakdown_panels() -> list[Json]:
    views = [
        (
            "By phase",
            "Data is the time for which the GPU was idle, waiting for input.",
            "phase",
            get_phase_seconds,
        ),
        ("By GPU state", "Exposed means not overlapped by compute.", "state", get_state_seconds),
        (
            "By kernel category",
            "Kernels that overlap count in full.",
            "category",
            get_category_seconds,
        ),
    ]
    return [
        make_graph(
            title,
            f"Time per step, as the mean of the ranks. {note}",
            "s",
            {f"{{{{{label}}}}}": seconds(Rates(JOB_LABELS))},
            stacked=True,
        )
        for title, note, label, seconds in views
    ]


def make_rank_panels() -> list[Json]:
    behind = f"rank:stepscope_collectives_behind:max{{{JOB_LABELS}}}"
    paused = f"job:stepscope_paused_seconds:min{{{JOB_LABELS}}}"
    return [
        make_table(
            "Ranks",
            "Peer delay: the fraction of time that the rank's peers wait for communication, "
            "minus its own; it is high for a straggler. Calls behind: in a job that has stopped "
            "stepping, the collectives that this rank has yet to call.",
            ["rank", "node"],
            [
                Column(
                    "Peer delay",
                    "percentunit",
                    f"rank:stepscope_peers_extra_wait:ratio2m{{{JOB_LABELS}}}",
                    alarm_threshold=0.1,
                ),
                Column("Computing", "percentunit", select_rank_fraction("compute")),
                Column("Waiting", "percentunit", select_rank_fraction("exposed_communication")),
                Column(
                    "Calls behind",
                    "none",
                    f"({behind} and on () {paused}) or 0 * {UP}",
                    alarm_threshold=1,
                ),
            ],
        ),
        make_graph(
            "Waiting for communication",
            "The fraction of each rank's time. A straggler's is far below the median.",
            "percentunit",
            summarize_ranks(select_rank_fraction("exposed_communication")),
        ),
    ]


def make_change_panels() -> list[Json]:
    description = "Time per step over the last five minutes, minus the same at the earlier time."
    return [
        make_bar_gauge("Change by phase", description, "s", "phase", get_change(get_phase_seconds)),
        make_bar_gauge(
            "Change by kernel category",
            description,
            "s",
            "category",
            get_change(get_category_seconds),
        ),
        make_bar_gauge(
            "Largest op increases on rank $rank",
            f"{description} By default only the first rank of each node exports its ops.",
            "s",
            "op",
            f"topk(8, {get_change(get_op_seconds, RANK_LABELS)})",
        ),
    ]


def make_hardware_panels() -> list[Json]:
    fields = [
        ("Power", "watt", "DCGM_FI_DEV_POWER_USAGE"),
        ("SM clock", "suffix:MHz", "DCGM_FI_DEV_SM_CLOCK"),
        ("Temperature", "celsius", "DCGM_FI_DEV_GPU_TEMP"),
    ]
    return [
        make_graph(
            title,
            f"{field} of the job's GPUs, joined on UUID.",
            unit,
            summarize_ranks(select_dcgm_field(field, JOB_LABELS)),
        )
        for title, unit, field in fields
    ]


def make_collector_table() -> Json:
    return make_table(
        "Collectors",
        "Why a panel may be empty. Only cupti is needed by every job.",
        ["collector", "state", "reason"],
        [
            Column(
                "Ranks",
                "none",
                f"count by (collector, state, reason) (stepscope_collector_state{{{JOB_LABELS}}})",
            )
        ],
    )


def build_dashboard() -> Json:
    offsets = ["15m", "30m", "1h", "6h", "1d", "7d"]
    return make_dashboard(
        "Job",
        "How long a job's steps are, where the time goes, and which rank is the slowest.",
        [
            *make_job_variables(f"stepscope_process_up{{{JOB_LABELS}}}"),
            make_choice_variable("earlier", "compare with", offsets, "30m"),
        ],
        {
            "Steps": [make_summary_panels(), make_step_time_panels()],
            "Step time breakdown": [make_breakdown_panels()],
            "Rank comparison": [make_rank_panels()],
            "What changed in $earlier": [make_change_panels()],
            "Hardware (needs dcgm-exporter)": [make_hardware_panels()],
            "Collector states": [[make_collector_table()]],
        },
    )
