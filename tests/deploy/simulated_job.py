"""Simulates the metrics of a synchronous training job. Each activity advances its clock."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from tests.deploy.parallelism import Call, Layout

RANKS_PER_NODE = 8
COMPUTE_SECONDS = 0.4
# The last stage computes the loss, so it waits far less than the others but is no straggler.
LAST_STAGE_WEIGHT = 1.4
PHASES = {"forward": 0.3, "backward": 0.6, "optimizer": 0.1}
CATEGORIES = {
    "matmul": 0.5,
    "attention": 0.2,
    "elementwise": 0.15,
    "normalization": 0.1,
    "other": 0.05,
}
GPU_STATES = ("compute", "exposed_communication", "exposed_memcpy", "idle", "unobserved")


class Rank:
    def __init__(self, index: int, world_size: int) -> None:
        self.index = index
        self.node = f"node-{index // RANKS_PER_NODE}"
        self.uuid = f"GPU-00000000-0000-0000-0000-{index:012x}"
        self.alive = True
        # By metric and labels: a number, or for a histogram {observed value: count}.
        self.series: dict[tuple[str, tuple[tuple[str, str], ...]], Any] = {}
        self.set_process_info(world_size)
        self.set_value("overhead_ratio", 0.001)
        for collector in ("cupti", "torch", "nvtx", "steps", "collectives"):
            self.set_state(collector, "active")

    def set_value(self, metric: str, value: float, **labels: str) -> None:
        self.series[metric, tuple(labels.items())] = value

    def add_value(self, metric: str, amount: float, **labels: str) -> None:
        key = metric, tuple(labels.items())
        self.series[key] = self.series.get(key, 0) + amount

    def observe_value(self, metric: str, value: float, repeat_count: int, **labels: str) -> None:
        histogram = self.series.setdefault((metric, tuple(labels.items())), Counter())
        histogram[float(f"{value:.2g}")] += repeat_count

    def remove_series(self, metric: str, **labels: str) -> None:
        for name, series_labels in list(self.series):
            if name == metric and labels.items() <= dict(series_labels).items():
                del self.series[name, series_labels]

    def set_process_info(self, world_size: int) -> None:
        self.remove_series("process_info")
        self.set_value("process_info", 1, UUID=self.uuid, world_size=str(world_size))

    def set_state(self, collector: str, state: str, reason: str = "") -> None:
        self.remove_series("collector_state", collector=collector)
        self.set_value("collector_state", 1, collector=collector, state=state, reason=reason)

    def add_gpu_time(self, seconds: float, **busy: float) -> None:
        """Adds the seconds in `busy` by state, and the remainder of `seconds` as idle time."""
        busy["idle"] = max(seconds - sum(busy.values()), 0)
        for state in GPU_STATES:
            self.add_value(
                "gpu_time_seconds_total", busy.get(state, 0), UUID=self.uuid, state=state
            )

    def enter_phase(self, phase: str) -> None:
        for name in ("data", *PHASES):
            self.set_value("phase_active", int(name == phase), phase=name)


class Job:
    def __init__(
        self, layout: Layout, old_nccl: bool = False, op_count: int = 0, now: float = 0
    ) -> None:
        self.layout, self.old_nccl, self.op_count, self.now = layout, old_nccl, op_count, now
        self.ranks = [Rank(index, len(layout.ranks)) for index in layout.ranks]
        self._calls = [Counter(layout.get_step_calls(index)) for index in layout.ranks]
        self._rng = random.Random(0)
        self._seconds_into_step = 0.0

    @property
    def live_ranks(self) -> list[Rank]:
        return [rank for rank in self.ranks if rank.alive]

    def record_calls(
        self, rank: Rank, calls: Iterable[Call] | Mapping[Call, int], repeat_count: int = 1
    ) -> None:
        for call, count in Counter(calls).items():
            labels = {"collective": call.collective, "group": "" if self.old_nccl else call.group}
            rank.add_value("collectives_total", count * repeat_count, **labels)
            rank.add_value("collective_bytes_total", call.size * count * repeat_count, **labels)

    def idle(self, seconds: float) -> None:
        self.now += seconds
        for rank in self.live_ranks:
            rank.add_gpu_time(seconds)

    def evaluate(self, seconds: float, active_ranks: Iterable[int]) -> None:
        """`active_ranks` compute while the other ranks wait in a barrier."""
        self.now += seconds
        for rank in self.live_ranks:
            rank.enter_phase("forward")
            state = "compute" if rank.index in active_ranks else "exposed_communication"
            rank.add_gpu_time(seconds, **{state: 0.8 * seconds})

    def train(
        self,
        seconds: float,
        slowdown_by_rank: Mapping[int, float] | None = None,
        input_seconds: float = 0.004,
        pageable_seconds: float = 0.001,
    ) -> None:
        """`slowdown_by_rank` scales compute time. The last two parameters are per step."""
        compute = {
            rank: self._get_compute_seconds(rank) * (slowdown_by_rank or {}).get(rank.index, 1)
            for rank in self.live_ranks
        }
        step = max(compute.values()) * 1.1 + input_seconds + pageable_seconds
        self.now += seconds
        completed_steps, self._seconds_into_step = divmod(self._seconds_into_step + seconds, step)
        step_count = int(completed_steps)
        for rank, busy in compute.items():
            waiting = step - busy - input_seconds - pageable_seconds
            rank.add_value("steps_total", step_count)
            rank.observe_value("step_duration_seconds", step, step_count)
            rank.set_value(
                "step_start_timestamp_seconds", self.now - self._seconds_into_step - step
            )
            rank.set_value("step_end_timestamp_seconds", self.now - self._seconds_into_step)
            rank.enter_phase("backward")
            rank.observe_value("phase_duration_seconds", input_seconds, step_count, phase="data")
            rank.add_gpu_time(
                step_count * step,
                compute=step_count * busy,
                exposed_communication=step_count * waiting,
                exposed_memcpy=step_count * pageable_seconds,
            )
            for phase, fraction in PHASES.items():
                rank.observe_value(
                    "phase_duration_seconds",
                    (step - input_seconds) * fraction,
                    step_count,
                    phase=phase,
                )
            self.record_calls(rank, self._calls[rank.index], step_count)
            self._record_gpu_work(rank, step_count, busy, waiting, pageable_seconds)

    def _get_compute_seconds(self, rank: Rank) -> float:
        is_last_stage = 0 < self.layout.get_stage(rank.index) == self.layout.pipeline - 1
        return (
            COMPUTE_SECONDS
            * (LAST_STAGE_WEIGHT if is_last_stage else 1)
            * self._rng.uniform(0.98, 1.02)
        )

    def _record_gpu_work(
        self, rank: Rank, step_count: int, busy: float, waiting: float, pageable_seconds: float
    ) -> None:
        gpu = {"UUID": rank.uuid}
        for kind, memory, seconds in [
            ("host_to_device", "pageable", pageable_seconds),
            ("device_to_host", "pinned", 1e-5),
            ("device_to_device", "none", 1e-4),
        ]:
            copy = {**gpu, "kind": kind, "host_memory": memory}
            rank.observe_value("memcpy_duration_seconds", seconds, step_count, **copy)
            rank.observe_value("memcpy_size_bytes", seconds * 1e10, step_count, **copy)
        for kernel in ["all_reduce"] + ["send_recv"] * (self.layout.pipeline > 1):
            rank.observe_value(
                "collective_duration_seconds", waiting / 2, step_count, collective=kernel, **gpu
            )
        if not self.op_count:
            return
        rank.observe_value("memset_size_bytes", 4096, step_count, **gpu)
        for phase, phase_fraction in PHASES.items():
            for category, category_fraction in CATEGORIES.items():
                seconds = step_count * busy * phase_fraction * category_fraction
                rank.add_value(
                    "kernel_time_seconds_total", seconds, category=category, phase=phase, **gpu
                )
        if rank.index % RANKS_PER_NODE == 0:
            rank.observe_value("range_duration_seconds", busy, step_count, range="model")
            for i in range(self.op_count):
                op, kernel_seconds = f"aten::op_{i}", busy / 100 / (i + 1)
                rank.observe_value(
                    "kernel_duration_seconds",
                    kernel_seconds,
                    20 * step_count,
                    op=op,
                    category="other",
                    **gpu,
                )
                rank.observe_value("op_host_duration_seconds", 2e-5, 20 * step_count, op=op)
