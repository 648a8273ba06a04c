"""Data-parallel training on two NCCL ranks that share one GPU, for torchrun.

Rank 1 is slowed by its loader from step SLOW_FROM, and hangs before step STOP_AT.
Usage: torchrun --nproc-per-node 2 -m tests.workloads.two_ranks SLOW_FROM STOP_AT
"""

import os
import sys
import time

import torch
from torch import nn

from tests.workloads.shared_gpu import init_shared_gpu_group

RANK = int(os.environ["RANK"])
DELAY_SECONDS = 0.1


class BatchDataset(torch.utils.data.Dataset):
    def __init__(self, slow_from, stop_at):
        self.slow_from, self.stop_at = slow_from, stop_at

    def __len__(self):
        return self.stop_at + 1

    def __getitem__(self, step):
        if RANK == 1 and step >= self.slow_from:
            time.sleep(DELAY_SECONDS if step < self.stop_at else 3600)
        return torch.full((1024, 512), float(step))


def main():
    init_shared_gpu_group()
    layer = nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
    model = nn.parallel.DistributedDataParallel(layer.cuda())
    optimizer = torch.optim.AdamW(model.parameters())
    for batch in torch.utils.data.DataLoader(BatchDataset(*map(int, sys.argv[1:]))):
        optimizer.zero_grad()
        with torch.cuda.nvtx.range("model"):
            loss = model(batch.cuda()).square().mean()
        loss.backward()
        optimizer.step()
        loss.item()


if __name__ == "__main__":
    main()
