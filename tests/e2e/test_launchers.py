"""Ranks and job names under real launchers that set no RANK variable."""

import shlex

from tests.workloads.launcher import make_module_command, run_to_completion

# What a process inherits from a Slurm batch script that does not use srun.
BATCH_SCRIPT_ENV = {"SLURM_PROCID": "0", "SLURM_LOCALID": "0"}


def assert_true_ranks(scrape):
    job = {"training_job": "tests.workloads.distributed_launchers"}
    assert scrape.sum_by("rank", "steps_total", **job) == {"0": 3, "1": 4}
    assert scrape.sum_by("rank", "process_info", world_size="2") == {"0": 1, "1": 1}


def test_spawned_processes_have_true_ranks_and_script_name(directory, tmp_path):
    command = make_module_command("distributed_launchers", "spawn", tmp_path / "store")
    assert_true_ranks(run_to_completion(directory, command, **BATCH_SCRIPT_ENV)[0])


def test_lightning_processes_have_true_ranks_on_one_node(directory, tmp_path):
    command = make_module_command("distributed_launchers", "lightning", tmp_path / "store", 1)
    assert_true_ranks(run_to_completion(directory, command)[0])


def test_lightning_processes_have_true_ranks_on_two_nodes(directory, tmp_path):
    node = shlex.join(
        make_module_command("distributed_launchers", "lightning", tmp_path / "store", 2)
    )
    script = f"NODE_RANK=1 {node} & NODE_RANK=0 {node} && wait $!"
    assert_true_ranks(run_to_completion(directory, ["sh", "-c", script])[0])
