"""NCCL rejects two ranks on one GPU unless they have different host IDs."""

import os

import torch
import torch.distributed as dist


def init_shared_gpu_group():
    host = f"host-{os.environ['RANK']}"
    os.environ.update(NCCL_HOSTID=host, NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    dist.init_process_group("nccl", device_id=torch.device("cuda", 0))
