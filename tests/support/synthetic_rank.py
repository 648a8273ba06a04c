"""A synthetic rank with the same series and bucket counts as a real model's."""

from __future__ import annotations

import random

from tests.support.segments import make_series

UUID = "GPU-5d1b9c7e-3f42-4a86-b0d3-9e67c21f8a45"
PHASES = ["data", "forward", "backward", "optimizer"]
CATEGORIES = ["matmul", "attention", "normalization", "elementwise", "reduction", "optimizer"]
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter"]
COPIES = [
    ("host_to_device", "pinned"),
    ("host_to_device", "pageable"),
    ("device_to_host", "pageable"),
    ("device_to_device", "none"),
]
GPU_STATES = ["compute", "exposed_communication", "exposed_memcpy", "idle", "unobserved"]


def make_synthetic_rank(seed: int, op_count: int = 50, bucket_count: int = 100) -> list[bytes]:
    rng = random.Random(seed)

    def make_distribution(min_value: float) -> dict[float, int]:
        return {
            min_value * 2 ** ((i + 0.5) / 16): rng.randint(1, 9999) for i in range(bucket_count)
        }

    def make_total() -> float:
        return rng.uniform(1, 1e5)

    all_series = [
        make_series("steps_total", 12345),
        make_series("step_duration_seconds", make_distribution(2**-4)),
        make_series("step_start_timestamp_seconds", 1.8e9 + make_total()),
        make_series("step_end_timestamp_seconds", 1.8e9 + make_total()),
        make_series("last_traced_timestamp_seconds", 1.8e9 + make_total()),
        make_series("memset_size_bytes", make_distribution(2**8), UUID=UUID),
        make_series("overhead_ratio", 0.00093),
        make_series("traced_seconds_total", make_total()),
        make_series("traced_windows_total", make_total()),
        make_series("process_info", 1, UUID=UUID, gpu_model="NVIDIA H100", step_source="optimizer"),
        make_series(
            "build_info", 1, version="0.1.0", framework="torch", framework_version="2.11.0"
        ),
    ]
    for op in range(op_count):
        name, category = f"aten::operation_number_{op}", CATEGORIES[op % len(CATEGORIES)]
        labels = {"UUID": UUID, "op": name, "category": category}
        all_series.append(
            make_series("kernel_duration_seconds", make_distribution(2**-17), **labels)
        )
        all_series.append(
            make_series("op_host_duration_seconds", make_distribution(2**-17), op=name)
        )
    for phase in PHASES:
        all_series.append(
            make_series("phase_duration_seconds", make_distribution(2**-7), phase=phase)
        )
        all_series.append(make_series("phase_active", int(phase == "forward"), phase=phase))
        for category in CATEGORIES:
            labels = {"UUID": UUID, "category": category, "phase": phase}
            all_series.append(make_series("kernel_time_seconds_total", make_total(), **labels))
    for kind, memory in COPIES:
        labels = {"UUID": UUID, "kind": kind, "host_memory": memory}
        all_series.append(make_series("memcpy_size_bytes", make_distribution(2**14), **labels))
        all_series.append(
            make_series("memcpy_duration_seconds", make_distribution(2**-14), **labels)
        )
    for name in COLLECTIVES:
        all_series.append(make_series("collectives_total", 98765, collective=name, group="world"))
        all_series.append(
            make_series("collective_bytes_total", 2**40, collective=name, group="world")
        )
        all_series.append(
            make_series("collective_duration_seconds", make_distribution(2**-11), collective=name)
        )
    all_series += [
        make_series("gpu_time_seconds_total", make_total(), UUID=UUID, state=s) for s in GPU_STATES
    ]
    for collector in ["cupti", "torch", "nvtx"]:
        all_series.append(make_series("collector_state", 1, collector=collector, state="active"))
    return all_series
