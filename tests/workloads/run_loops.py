"""Runs the named loops of loops.py or phase_loops.py, each as a job of that name and a process.

The processes are forked, so that PyTorch is imported once.
Usage: python -m tests.workloads.run_loops NAME...
"""

import ctypes
import os
import sys

import torch._dynamo  # every optimizer imports it

from tests.workloads import loops, phase_loops


def run_loop(name):
    os.environ["STEPSCOPE_JOB"] = name
    torch.set_num_threads(1)
    if loops.DEVICE == "cpu":  # where CUDA never starts, nothing else loads the collector
        ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).stepscope_start()
    (loops.ALL_LOOPS | phase_loops.ALL_LOOPS)[name]()
    if loops.DEVICE == "cuda":
        torch.cuda.synchronize()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def main():
    names_by_pid, failed_names = {}, []

    def reap_child():
        child_pid, status = os.wait()
        name = names_by_pid.pop(child_pid)
        if status != 0:
            failed_names.append(name)

    for name in sys.argv[1:]:
        if len(names_by_pid) == len(os.sched_getaffinity(0)):
            reap_child()
        child_pid = os.fork()
        if child_pid == 0:
            return run_loop(name)
        names_by_pid[child_pid] = name
    while names_by_pid:
        reap_child()
    return f"these loops failed: {failed_names}" if failed_names else None


if __name__ == "__main__":
    sys.exit(main())
