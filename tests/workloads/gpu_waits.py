"""PyTorch jobs on a GPU that wait for their input or for a peer.

Usage: python -m tests.workloads.gpu_waits side_stream|bursty_loader|plain_iterator|hung_peer
"""

import os
import sys
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, Dataset

from tests.workloads.shared_gpu import init_shared_gpu_group

SIDE_STREAM_STEPS = 100
STEPS = 44
WAIT_SECONDS = 0.05


class DelayedDataset(Dataset):
    def __init__(self, delays, width):
        self.delays, self.batch = delays, torch.randn(64, width, dtype=torch.bfloat16).pin_memory()

    def __len__(self):
        return len(self.delays)

    def __getitem__(self, index):
        time.sleep(self.delays[index])
        return self.batch


def build_trainer(width, layer_count, repeat_count=1):
    """Returns a function that runs one step. The kernels of its passes are already loaded."""
    options = {"bias": False, "device": "cuda", "dtype": torch.bfloat16}
    model = nn.Sequential(*(nn.Linear(width, width, **options) for _ in range(layer_count)))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)

    def compute_gradients(batch):
        model(batch.repeat(repeat_count, 1)).float().mean().backward()

    def run_step(batch):
        optimizer.zero_grad()
        compute_gradients(batch)
        optimizer.step()

    compute_gradients(torch.ones(64, width, device="cuda", dtype=torch.bfloat16))
    torch.cuda.synchronize()
    return run_step


def run_side_stream():
    """Each fetch takes 15 ms under a side stream, while about 40 ms of work is queued."""
    run_step = build_trainer(width=8192, layer_count=8, repeat_count=128)
    dataset = DelayedDataset([0.015] * (SIDE_STREAM_STEPS + 1), 8192)
    iterator, copy_stream = iter(DataLoader(dataset, batch_size=None)), torch.cuda.Stream()

    def prefetch_batch():
        with torch.cuda.stream(copy_stream):
            return next(iterator).to("cuda", non_blocking=True)

    next_batch, step_ends = prefetch_batch(), []
    for _ in range(SIDE_STREAM_STEPS):
        torch.cuda.current_stream().wait_stream(copy_stream)
        batch = next_batch
        batch.record_stream(torch.cuda.current_stream())
        next_batch = prefetch_batch()
        if len(step_ends) >= 2:
            step_ends[-2].synchronize()  # keeps the host 1 to 2 steps ahead of the GPU
        run_step(batch)
        step_ends.append(torch.cuda.current_stream().record_event())


def run_bursty_loader():
    """As with several slow workers, most batches are ready and some take over a second."""
    run_step = build_trainer(width=1024, layer_count=4)
    delays = [1.3 if index % 10 == 9 else 0.01 for index in range(STEPS)]
    for batch in DataLoader(DelayedDataset(delays, 1024), batch_size=None):
        run_step(batch.cuda())


def run_plain_iterator():
    run_step = build_trainer(width=1024, layer_count=4)
    dataset = DelayedDataset([WAIT_SECONDS] * STEPS, 1024)
    for index in range(STEPS):
        run_step(dataset[index].cuda())


def run_hung_peer():
    """After STEPS steps rank 1 hangs, and rank 0 waits for it in an all-reduce."""
    init_shared_gpu_group()
    run_step = build_trainer(width=1024, layer_count=4)
    batch = torch.ones(64, 1024, device="cuda", dtype=torch.bfloat16)
    total = torch.zeros(1024, device="cuda")
    for step in range(STEPS + 1):
        if step == STEPS and os.environ["RANK"] == "1":
            time.sleep(3600)
        dist.all_reduce(total)
        torch.cuda.synchronize()
        run_step(batch)


if __name__ == "__main__":
    jobs = [run_side_stream, run_bursty_loader, run_plain_iterator, run_hung_peer]
    {job.__name__: job for job in jobs}[f"run_{sys.argv[1]}"]()
    torch.cuda.synchronize()
