"""Data-parallel jobs on the CPU whose launchers set no RANK variable.

Rank N makes STEPS + N updates, which identifies its series. A file store replaces the TCP store,
which would listen on every interface.
Usage: python -m tests.workloads.distributed_launchers lightning|spawn STORE_FILE [NODE_COUNT]
"""

import ctypes
import functools
import os
import sys

import torch
import torch.distributed as dist

STEPS = 3


def start_collector():
    ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).stepscope_start()


def train_locally(step_count):
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.01)
    for batch in torch.utils.data.DataLoader(torch.ones(step_count)):
        (weight * batch).sum().backward()
        optimizer.step()


def run_spawned_rank(rank, store_url):
    start_collector()
    dist.init_process_group("gloo", store_url, rank=rank, world_size=2)
    train_locally(STEPS + rank)
    dist.destroy_process_group()


def run_lightning(store_url, node_count):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.linear = torch.nn.Linear(8, 1)

        def setup(self, stage):
            start_collector()

        def training_step(self, batch):
            return self.linear(batch).sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

        def on_train_end(self):
            train_locally(self.global_rank)

    dist.init_process_group = functools.partial(dist.init_process_group, init_method=store_url)
    lightning.Trainer(
        accelerator="cpu",
        devices=2 // node_count,
        num_nodes=node_count,
        strategy="ddp",
        max_steps=STEPS,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    ).fit(Module(), torch.utils.data.DataLoader(torch.ones(40, 8)))


def main():
    os.environ.update(GLOO_SOCKET_IFNAME="lo", MASTER_ADDR="127.0.0.1", MASTER_PORT="1")
    store_url = f"file://{sys.argv[2]}"
    if sys.argv[1] == "spawn":
        torch.multiprocessing.spawn(run_spawned_rank, [store_url], nprocs=2)
    else:
        run_lightning(store_url, int(sys.argv[3]))


if __name__ == "__main__":
    main()
