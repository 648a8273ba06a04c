"""The chart's rules, run by promtool on simulated jobs."""

import re

import pytest

from tests.deploy.chart_files import load_rules
from tests.deploy.monitoring import make_pod_labels
from tests.deploy.parallelism import Layout
from tests.deploy.rule_history import JOB_LABELS, History, format_selector
from tests.deploy.simulated_job import Job
from tests.support.programs import ROOT

DATA_PARALLEL = Layout(data=4)
THREE_D_PARALLEL = Layout(tensor=2, pipeline=3, data=2)
SIDECAR = {**make_pod_labels("node-9"), "instance": "node-9", "job": "stepscope"}

# Which calls a host waits for before it makes the next.
HOST_WAIT_POLICIES = {
    "blocking": lambda call: True,
    "waits_for_pipeline": lambda call: call.collective in ("send", "recv"),
    "runs_ahead": lambda call: False,
}


@pytest.fixture
def start_job(tmp_path):
    def start_and_train(layout=DATA_PARALLEL, minutes=3, **options):
        job = Job(layout, **options)
        history = History(job, tmp_path)
        history.record_activity(minutes, job.train)
        return job, history

    return start_and_train


def make_rank_labels(index):
    return {**JOB_LABELS, "rank": index, "node": f"node-{index // 8}"}


def simulate_hang(job, rank, group, host="blocking", occurrence=0):
    """Stops `rank` before one of its calls on the communicator whose name starts with `group`."""
    calls = [
        i for i, call in enumerate(job.layout.get_step_calls(rank)) if call.group.startswith(group)
    ]
    for index, issued_calls in job.layout.get_calls_until_hang(
        rank, calls[occurrence], HOST_WAIT_POLICIES[host]
    ).items():
        job.record_calls(job.ranks[index], issued_calls)


def test_every_alert_has_a_runbook():
    headings = re.findall(r"^### (Stepscope\w+)$", (ROOT / "docs/alerts.md").read_text(), re.M)
    assert headings == list(load_rules("alert"))


@pytest.mark.parametrize("layout", [DATA_PARALLEL, THREE_D_PARALLEL], ids=["data", "3d"])
def test_no_alert_during_normal_job_lifecycle(start_job, layout):
    job, history = start_job(layout, minutes=0)
    history.record_activity(12, job.idle)  # loading
    job.train(1)
    history.record_activity(12, job.idle)  # compiling, after the first step
    history.record_activity(17, job.train)
    simulate_hang(job, 0, "world")
    history.record_activity(9, job.idle)  # rank 0 saves a checkpoint
    job.record_calls(job.ranks[0], layout.get_step_calls(0)[-1:])
    history.record_activity(2, job.train)
    history.record_activity(18, job.evaluate, active_ranks=layout.ranks)
    history.record_activity(2, job.train)
    history.record_activity(18, job.evaluate, active_ranks=[0])
    history.record_activity(2, job.train)
    job.ranks[0].enter_phase("forward")
    for rank in job.ranks[1:]:
        rank.alive = False
    history.record_activity(6, job.idle)  # rank 0 saves the model
    job.ranks[0].alive = False
    history.record_activity(12, job.idle)
    history.assert_no_alerts()


def test_no_alert_when_step_source_becomes_unavailable(start_job):
    job, history = start_job()
    for rank in job.ranks:
        rank.set_state("steps", "unavailable", "graph_replay")
    history.record_activity(15, job.idle)
    history.assert_no_alerts()


def test_stall_threshold_is_one_hour_without_kernel_metrics(start_job):
    job, history = start_job()
    for rank in job.ranks:
        rank.set_state("cupti", "yielded", "profiler")
    history.record_activity(55, job.idle)
    history.assert_no_alerts()
    history.record_activity(15, job.idle)
    history.assert_fired({"alertname": "StepscopeJobStalled"})


def test_stall_alert_reports_late_rank(start_job):
    job, history = start_job()
    simulate_hang(job, 2, "dp")
    history.record_activity(11, job.idle)
    history.assert_fires(
        "StepscopeJobStalled",
        make_rank_labels(2),
        "gpt has completed no step for 10m 30s. "
        "Rank 2 on node-0 has not called a collective that its peers are waiting in.",
    )


@pytest.mark.parametrize("host", HOST_WAIT_POLICIES)
@pytest.mark.parametrize(
    ("rank", "group", "occurrence"),
    [
        (1, "tp", 0),
        (5, "tp", 7),
        (6, "tp", -1),
        (10, "tp", 20),
        (7, "dp", 0),
        (8, "embedding", 0),
        (4, "world", 0),
    ],
)
def test_stall_alert_reports_only_stopped_rank_with_3d_parallelism(
    start_job, rank, group, occurrence, host
):
    job, history = start_job(THREE_D_PARALLEL, minutes=2)
    simulate_hang(job, rank, group, host, occurrence)
    history.record_activity(11, job.idle)
    history.assert_fired({"alertname": "StepscopeJobStalled", "rank": rank})


def test_stall_alert_reports_no_rank_without_communicator_ids(start_job):
    job, history = start_job(THREE_D_PARALLEL, old_nccl=True)
    simulate_hang(job, 5, "tp")
    history.record_activity(11, job.idle)
    history.assert_fires(
        "StepscopeJobStalled", JOB_LABELS, "gpt has completed no step for 10m 30s."
    )


def test_ranks_waiting_for_exited_rank_are_not_reported(start_job):
    job, history = start_job(THREE_D_PARALLEL)
    simulate_hang(job, 5, "tp")
    job.ranks[5].alive = False
    history.record_activity(11, job.idle)
    history.assert_fired(
        {"alertname": "StepscopeJobStalled"}, {"alertname": "StepscopeRankGone", "rank": 5}
    )


@pytest.mark.parametrize(
    ("layout", "rank", "old_nccl"),
    [
        (Layout(data=2), 1, False),
        (DATA_PARALLEL, 2, True),
        (THREE_D_PARALLEL, 0, False),
        (THREE_D_PARALLEL, 6, False),
        (THREE_D_PARALLEL, 11, False),
        (Layout(pipeline=2, data=3), 1, False),
    ],
    ids=["pair", "old_nccl", "first_stage", "middle_stage", "last_stage", "no_tensor"],
)
def test_straggler_alert_reports_only_slow_rank(start_job, layout, rank, old_nccl):
    job, history = start_job(layout, old_nccl=old_nccl)
    history.record_activity(19, job.train, slowdown_by_rank={rank: 1.3})
    history.assert_fired({"alertname": "StepscopeStraggler", "rank": rank})


def test_straggler_alert_fires_after_distributed_checkpoint(start_job):
    job, history = start_job(Layout(data=2))
    for rank in job.ranks:
        rank.add_value("collectives_total", 4, collective="send", group="checkpoint")
        rank.observe_value(
            "collective_duration_seconds", 1e-4, 4, collective="send_recv", UUID=rank.uuid
        )
    history.record_activity(19, job.train, slowdown_by_rank={1: 1.3})
    history.assert_fired({"alertname": "StepscopeStraggler", "rank": 1})


def test_pipeline_stages_are_not_compared_without_communicator_ids(start_job):
    _, history = start_job(THREE_D_PARALLEL, minutes=20, old_nccl=True)
    history.assert_no_alerts()


def test_straggler_alert_description(start_job):
    job, history = start_job()
    history.record_activity(19, job.train, slowdown_by_rank={3: 2})
    history.assert_fires(
        "StepscopeStraggler",
        make_rank_labels(3),
        "The peers of rank 3 on node-0 of gpt spend 45% of their time waiting for it.",
    )


@pytest.mark.parametrize("factor", [1.1, 1.5])
def test_step_time_regression(start_job, factor):
    job, history = start_job(Layout(data=1), minutes=65)
    history.record_activity(25, job.train, slowdown_by_rank={0: factor})
    if factor < 1.2:
        history.assert_no_alerts()
    else:
        description = "The median step of gpt takes 48% longer than in the preceding hours."
        history.assert_fires("StepscopeStepTimeRegression", JOB_LABELS, description)


def test_input_starved_alert(start_job):
    job, history = start_job()
    history.record_activity(21, job.train, input_seconds=0.3)
    description = "A rank of gpt spends 40% of each step waiting for its next batch."
    history.assert_fires("StepscopeInputStarved", JOB_LABELS, description)


def test_pageable_copies(start_job):
    job, history = start_job()
    history.record_activity(18, job.train, pageable_seconds=0.15)
    description = "A GPU of gpt spends 25% of its time on copies to or from pageable host memory."
    history.assert_fires("StepscopePageableCopies", JOB_LABELS, description)


def test_rank_gone_fires_for_exited_process(start_job):
    job, history = start_job()
    job.ranks[1].alive = False
    history.record_activity(5, job.idle)
    description = "Rank 1 on node-0 of gpt has exited or can no longer be scraped."
    history.assert_fires("StepscopeRankGone", make_rank_labels(1), description)


def test_rank_gone_fires_for_ranks_of_unreachable_node(start_job):
    job, history = start_job(Layout(data=10))
    history.unreachable_nodes.add("node-1")
    history.record_activity(5, job.idle)
    history.assert_fired(*({"alertname": "StepscopeRankGone", "rank": rank} for rank in (8, 9)))


def test_no_alert_after_elastic_job_shrinks(start_job):
    job, history = start_job()
    job.ranks[3].alive = False
    for rank in job.live_ranks:
        rank.set_process_info(world_size=3)
    history.record_activity(10, job.train)
    history.assert_no_alerts()


def test_alert_fires_when_cupti_is_unavailable(start_job):
    job, history = start_job()
    job.ranks[1].set_state("cupti", "unavailable", "not_found")
    job.ranks[2].set_state("cupti", "off", "settings")
    history.record_activity(32, job.train)
    description = "CUPTI is unavailable on 1 rank(s) of gpt: not_found."
    history.assert_fires(
        "StepscopeCollectorBlind", {**JOB_LABELS, "reason": "not_found"}, description
    )


def test_records_dropped(start_job):
    job, history = start_job()

    def train_and_drop(seconds):
        job.train(seconds)
        job.ranks[0].add_value("dropped_records_total", 50 * seconds, reason="gpu_queue_full")
        job.ranks[0].add_value("dropped_records_total", 0.1 * seconds, reason="invalid_timestamps")

    history.record_activity(22, train_and_drop)
    labels = {**JOB_LABELS, "reason": "gpu_queue_full"}
    description = "A rank of gpt drops 50 records per second: gpu_queue_full."
    history.assert_fires("StepscopeRecordsDropped", labels, description)


@pytest.mark.parametrize(
    ("series", "value", "alert", "labels", "description"),
    [
        (
            format_selector("stepscope_exporter_writers", SIDECAR),
            0,
            "StepscopeNoWriter",
            SIDECAR,
            "No process in pod-on-node-9 has started CUDA with the stepscope library.",
        ),
        (
            format_selector("up", SIDECAR),
            0,
            "StepscopeSidecarDown",
            SIDECAR,
            "Prometheus gets no metrics from pod-on-node-9.",
        ),
        (
            format_selector("stepscope_exporter_config_last_reload_successful", SIDECAR),
            0,
            "StepscopeSettingsRejected",
            {"namespace": "training"},
            "1 sidecar(s) rejected the new settings and kept the previous ones.",
        ),
        (
            'kube_pod_init_container_status_waiting_reason{namespace="a",pod="b",'
            'container="stepscope",reason="ImagePullBackOff"}',
            1,
            "StepscopeSidecarBlocksPod",
            {"namespace": "a", "pod": "b"},
            "The sidecar of b can't start, most often because its image can't be pulled.",
        ),
    ],
    ids=["no_writer", "down", "settings_rejected", "blocks_pod"],
)
def test_sidecar_alerts(start_job, series, value, alert, labels, description):
    job, history = start_job(Layout(data=1), minutes=0)
    history.constants[series] = value
    history.record_activity(32, job.train)
    history.assert_fires(alert, labels, description)


def test_no_writer_does_not_fire_after_job_exits(start_job):
    job, history = start_job(Layout(data=1))
    job.ranks[0].alive = False
    history.record_activity(40, job.idle)
    history.assert_no_alerts()


def test_unused_gpus_are_counted(start_job):
    job, history = start_job(minutes=0)
    for node in ("node-0", "node-9", "with-no-sidecar"):
        request = {"namespace": "training", "pod": f"pod-on-{node}", "resource": "nvidia_com_gpu"}
        history.constants[format_selector("kube_pod_container_resource_requests", request)] = 8
    history.constants[format_selector("stepscope_exporter_writers", SIDECAR)] = 0
    history.record_activity(6, job.train)
    history.assert_value("sum(pod:stepscope_unused_gpus:count)", (8 - 4) + 8)
