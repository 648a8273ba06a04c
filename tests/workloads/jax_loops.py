"""JAX loops with several jitted functions, each of which makes STEPS parameter updates.

Usage: python -m tests.workloads.jax_loops GRADIENT_NAME UPDATE_NAME MICRO_BATCH_COUNT
The names are those of the jitted functions. With 0 micro-batches, one function does both.
"""

import os
import sys

STEPS = 150


def main(gradient_name, update_name, micro_batch_count):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    def compile_as(name, function):
        function.__name__ = function.__qualname__ = name
        return jax.jit(function)

    compute_gradient = jax.grad(lambda weight, batch: jnp.mean(jnp.tanh(batch @ weight) ** 2))
    accumulate_gradient = compile_as(
        gradient_name, lambda weight, total, batch: total + compute_gradient(weight, batch)
    )
    apply_gradient = compile_as(
        update_name, lambda weight, total: (weight - 1e-3 * total, jnp.zeros_like(total))
    )
    run_whole_step = compile_as(
        update_name, lambda weight, batch: weight - 1e-3 * compute_gradient(weight, batch)
    )

    weight = batch = jax.random.normal(jax.random.key(0), (512, 512)) / 512**0.5
    total = jnp.zeros_like(weight)
    for _ in range(STEPS):
        if micro_batch_count == 0:
            weight = run_whole_step(weight, batch)
            continue
        for _ in range(micro_batch_count):
            total = accumulate_gradient(weight, total, batch)
        weight, total = apply_gradient(weight, total)
    weight.block_until_ready()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
