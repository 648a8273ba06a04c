"""One training loop, healthy or with one injected fault: python -m tests.workloads.faults NAME

It does not use the GPU until EOF on stdin, so jobs can import concurrently and run sequentially.
"""

import os
import sys
import time
from dataclasses import dataclass

import torch
import torch._dynamo  # which the first optimizer would take seconds to import
import torch.distributed as dist
from torch import nn

from tests.workloads.shared_gpu import init_shared_gpu_group


@dataclass(frozen=True)
class JobConfig:
    steps: int = 200
    layers: int = 4
    width: int = 4096
    batch: int = 16384
    loading_seconds: float = 0
    input_device: str = "cuda"
    rank_1_delay: float = 0
    tanh_elements: int = 2**16


JOB_CONFIGS = {
    "healthy": JobConfig(),
    "slower_op": JobConfig(steps=150, tanh_elements=2**30),
    "slow_loader": JobConfig(steps=50, loading_seconds=0.04),
    "tiny_kernels": JobConfig(steps=250, layers=64, width=64, batch=32),
    "pageable_copies": JobConfig(steps=120, layers=1, input_device="cpu"),
    "slow_rank": JobConfig(steps=30, width=256, batch=1024, rank_1_delay=0.1),
}


class BatchDataset(torch.utils.data.Dataset):
    def __init__(self, config):
        self.config = config
        self.batch = torch.randn(config.batch, config.width, device=config.input_device)

    def __len__(self):
        return self.config.steps

    def __getitem__(self, _):
        if self.config.loading_seconds:
            time.sleep(self.config.loading_seconds)
        return self.batch


def train_model(config):
    model = nn.Sequential()
    for _ in range(config.layers):
        model.append(nn.Linear(config.width, config.width, device="cuda", dtype=torch.bfloat16))
        model.append(nn.ReLU())
    if "RANK" in os.environ:
        init_shared_gpu_group()
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    scratch = torch.zeros(config.tanh_elements, device="cuda")
    for batch in torch.utils.data.DataLoader(BatchDataset(config), batch_size=None):
        optimizer.zero_grad()
        loss = model(batch.to("cuda").bfloat16()).mean()
        scratch.tanh_()
        if os.environ.get("RANK") == "1":
            time.sleep(config.rank_1_delay)
        loss.backward()
        optimizer.step()
    torch.cuda.synchronize()
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    sys.stdin.read()
    train_model(JOB_CONFIGS[sys.argv[1]])
