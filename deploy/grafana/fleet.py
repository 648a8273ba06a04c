"""The Fleet dashboard: wasted GPU time by job and team. Recording rules keep its queries fast."""

from deploy.grafana.layout import make_dashboard, make_label_variable
from deploy.grafana.panels import Column, Json, make_graph, make_stat, make_table

FLEET_LABELS = 'namespace=~"$namespace", team=~"$team"'
GPUS = f"job:stepscope_gpus:count{{{FLEET_LABELS}}}"
UNUSED_GPUS = f"pod:stepscope_unused_gpus:count{{{FLEET_LABELS}}}"
JOB_LINK = (
    "/d/stepscope-job?${datasource:queryparam}&${__url_time_range}"
    "&var-namespace=${__data.fields.namespace:percentencode}"
    "&var-training_job=${__data.fields.training_job:percentencode}"
)


def select_gpus_in_states(states: str) -> str:
    return f'job_state:stepscope_gpus:avg2m{{{FLEET_LABELS}, state=~"{states}"}}'


def select_state_fraction(state: str) -> str:
    return f"{select_gpus_in_states(state)} / ignoring (state) {GPUS}"


WASTED_GPUS = select_gpus_in_states("idle|exposed_.*")
WASTE_DESCRIPTION = (
    "GPU-seconds per second spent idle, or on communication or copies that overlap no compute."
)


def make_summary_panels() -> list[Json]:
    alerts = f'ALERTS{{{FLEET_LABELS}, alertname=~"Stepscope.*", alertstate="firing"}}'
    return [
        make_stat(
            "Jobs",
            "Jobs with a live rank.",
            "none",
            f"count(job:stepscope_ranks:count{{{FLEET_LABELS}}})",
        ),
        make_stat("GPUs", "GPUs that those jobs use.", "none", f"sum({GPUS})"),
        make_stat(
            "Computing",
            "The fraction of their time in which a compute kernel runs.",
            "percentunit",
            f"sum({select_gpus_in_states('compute')}) / sum({select_gpus_in_states('.+')})",
        ),
        make_stat("Wasted GPUs", WASTE_DESCRIPTION, "short", f"sum({WASTED_GPUS})"),
        make_stat(
            "Alerts", "stepscope alerts now firing.", "none", f"count({alerts}) or vector(0)"
        ),
        make_stat(
            "Highest overhead",
            "The maximum over all ranks of stepscope's estimated overhead.",
            "percentunit",
            f"max(stepscope_overhead_ratio{{{FLEET_LABELS}}})",
        ),
    ]


def make_job_table() -> Json:
    return make_table(
        "Jobs by wasted GPU time",
        f"Wasted: {WASTE_DESCRIPTION} A job's name links to its dashboard.",
        ["training_job", "namespace", "team"],
        [
            Column("Wasted GPUs", "short", f"sum without (state) ({WASTED_GPUS})"),
            Column("GPUs", "none", GPUS),
            Column("Step", "s", f"job:stepscope_last_step_seconds:median{{{FLEET_LABELS}}}"),
            Column("Computing", "percentunit", select_state_fraction("compute")),
            Column("Communicating", "percentunit", select_state_fraction("exposed_communication")),
            Column("Idle", "percentunit", select_state_fraction("idle")),
            Column(
                "Input wait",
                "percentunit",
                f"job:stepscope_input_wait:max_ratio5m{{{FLEET_LABELS}}}",
            ),
        ],
        links=[("training_job", JOB_LINK)],
    )


def make_allocation_panels() -> list[Json]:
    unmonitored = (
        "sum(max by (namespace, pod, container) (kube_pod_container_resource_requests"
        '{namespace=~"$namespace", resource="nvidia_com_gpu"})'
        ' and on (namespace, pod) kube_pod_status_phase{phase="Running"} == 1'
        " unless on (namespace, pod) pod:stepscope_unused_gpus:count)"
    )
    return [
        make_table(
            "Pods with unused GPUs",
            "GPUs allocated to a pod that ran no kernel or copy in the last five minutes.",
            ["pod", "namespace", "team"],
            [Column("Unused GPUs", "none", f"{UNUSED_GPUS} > 0")],
        ),
        make_graph(
            "Unused and unmonitored GPUs",
            "Unused GPUs were idle for five minutes. Unmonitored GPUs, of any team, are in pods "
            "with no sidecar or no kernel metrics, and may be busy.",
            "none",
            {"unused": f"sum({UNUSED_GPUS})", "unmonitored": unmonitored},
        ),
    ]


def build_dashboard() -> Json:
    wasted_by_team = f"sum by (team) ({WASTED_GPUS})"
    trends = [
        make_graph(
            "GPU time by state",
            "GPU-seconds per second in each state.",
            "short",
            {"{{state}}": f"sum by (state) ({select_gpus_in_states('.+')})"},
            stacked=True,
        ),
        make_graph(
            "Wasted GPUs by team",
            WASTE_DESCRIPTION,
            "short",
            {"{{team}}": f'label_replace({wasted_by_team}, "team", "no team", "team", "")'},
            stacked=True,
        ),
    ]
    return make_dashboard(
        "Fleet",
        "Which jobs and teams waste GPU time.",
        [
            make_label_variable(name, "stepscope_exporter_writers", True)
            for name in ("namespace", "team")
        ],
        {
            "GPU time": [make_summary_panels(), trends, [make_job_table()]],
            "Allocations (needs kube-state-metrics)": [make_allocation_panels()],
        },
    )
