"""Jobs without PyTorch.

Usage: python -m tests.workloads.other_frameworks jax|profiled_jax|cupy STEPS
"""

import gzip
import json
import os
import sys
import tempfile
import time
from pathlib import Path

GPU_EVENT_KINDS = ("kernel", "memcpy", "memset")
# So that every run has the same kernels.
NO_AUTOTUNING = {"XLA_FLAGS": "--xla_gpu_autotune_level=0"}


def start_jax(layers=4, width=4096, rows=8192):
    """Runs one step, and returns a function that runs a given number of further steps."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    def compute_loss(weights, batch):
        for layer in weights:
            batch = jnp.tanh(batch @ layer)
        return jnp.mean(jnp.sort(batch[0]) ** 2) + jnp.mean(batch**2)

    @jax.jit
    def train_step(weights, batch):
        gradients = jax.grad(compute_loss)(weights, batch)
        return jax.tree.map(lambda weight, gradient: weight - 0.01 * gradient, weights, gradients)

    @jax.jit
    def eval_step(weights, batch):
        return compute_loss(weights, batch)

    key = jax.random.key(0)
    weights = [jax.random.normal(key, (width, width)) / width**0.5 for _ in range(layers)]
    batch = jax.random.normal(key, (rows, width))
    for _ in range(2):
        eval_step(weights, batch).block_until_ready()

    def train_steps(steps):
        nonlocal weights
        for _ in range(steps):
            weights = train_step(weights, batch)
        jax.block_until_ready(weights)

    train_steps(1)
    return train_steps


def train_with_jax(steps):
    train_steps = start_jax()
    start_time = time.perf_counter()
    train_steps(steps - 1)
    print(json.dumps({"seconds": time.perf_counter() - start_time}))


def profile_jax(steps):
    os.environ.update(NO_AUTOTUNING)
    train_steps = start_jax()
    import jax

    gpu_events, hlo_op_counts = [], []
    for _ in range(2):
        train_steps(steps)
        with tempfile.TemporaryDirectory() as directory:
            with jax.profiler.trace(directory):
                train_steps(steps)
            compressed = next(Path(directory).rglob("*.trace.json.gz")).read_bytes()
        trace = json.loads(gzip.decompress(compressed))
        events = [event.get("args", {}) for event in trace["traceEvents"]]
        gpu_events.append(
            [sum(f"{kind}_details" in event for event in events) for kind in GPU_EVENT_KINDS]
        )
        hlo_op_counts.append(sum("hlo_op" in event for event in events))
        time.sleep(1.5)
    train_steps(steps)
    print(
        json.dumps(
            {"gpu_events": gpu_events, "hlo_op_counts": hlo_op_counts, "steps": 1 + 5 * steps}
        )
    )


def compute_with_cupy(steps):
    import cupy

    values = cupy.ones(1 << 20)
    for step in range(steps):
        cupy.cuda.nvtx.RangePush(f"step {step}")
        values += 1
        cupy.cuda.nvtx.RangePop()
    print(json.dumps({"value": float(values[0])}))


if __name__ == "__main__":
    jobs = {"jax": train_with_jax, "profiled_jax": profile_jax, "cupy": compute_with_cupy}
    jobs[sys.argv[1]](int(sys.argv[2]))
