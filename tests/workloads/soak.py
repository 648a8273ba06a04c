"""Combines graphs, background threads, pauses and collectives on two NCCL ranks that share one GPU.

Each rank prints its kernel count and its memory usage over time, as a line of JSON.
Usage: torchrun --nproc-per-node 2 -m tests.workloads.soak STEPS
"""

import json
import sys
import threading
import time

import torch
import torch.distributed as dist

from tests.workloads.footprint import get_gpu_bytes, get_heap_bytes, get_resident_bytes
from tests.workloads.shared_gpu import init_shared_gpu_group

BRANCH_COUNT, KERNELS_PER_BRANCH = 4, 250
EPOCH_COUNT = 10


def capture_branched_graph(values, streams):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        origin = torch.cuda.current_stream()
        for stream, row in zip(streams, values, strict=True):
            stream.wait_stream(origin)
            with torch.cuda.stream(stream):
                for _ in range(KERNELS_PER_BRANCH):
                    row.neg_()
        for stream in streams:
            origin.wait_stream(stream)
    return graph


def launch_background_kernels(stop_event):
    with torch.cuda.stream(torch.cuda.Stream(priority=-1)):
        value = torch.zeros(8, device="cuda")
        while not stop_event.wait(0.005):
            value.cos_()


def get_min_resident_bytes():
    """Returns the minimum of several samples, because pending records briefly use up to 25 MB."""
    samples = []
    for _ in range(6):
        time.sleep(0.1)
        samples.append(get_resident_bytes())
    return min(samples)


def main(steps):
    init_shared_gpu_group()
    values = torch.ones(BRANCH_COUNT, 32, device="cuda")
    streams = [torch.cuda.Stream() for _ in range(BRANCH_COUNT)]
    weight = torch.ones(32, device="cuda", requires_grad=True)
    optimizer = torch.optim.SGD([weight])
    stop_event = threading.Event()
    for _ in range(2):
        threading.Thread(target=launch_background_kernels, args=(stop_event,)).start()

    host, heap, gpu = [], [], []
    try:
        for epoch in range(EPOCH_COUNT):
            graph = capture_branched_graph(values, streams)
            for step in range(steps // EPOCH_COUNT):
                graph.replay()
                optimizer.zero_grad()
                weight.sum().backward()
                if step % 50 == 0:
                    dist.all_reduce(weight.grad)
                optimizer.step()
            torch.cuda.synchronize()
            dist.barrier()
            free, total = torch.cuda.mem_get_info()
            host.append(get_min_resident_bytes())
            heap.append(get_heap_bytes())
            gpu.append(get_gpu_bytes() or total - free)
            print(f"{time.strftime('%X')} epoch {epoch}: {host[-1]} {gpu[-1]}", file=sys.stderr)
            dist.barrier()
            if epoch % 4 == 3:
                time.sleep(2.5)
    finally:
        stop_event.set()
    dist.destroy_process_group()
    kernels = steps * BRANCH_COUNT * KERNELS_PER_BRANCH
    results = {"graph_kernels": kernels, "host": host, "heap": heap, "gpu": gpu}
    sys.stdout.write(json.dumps(results) + "\n")


if __name__ == "__main__":
    main(int(sys.argv[1]))
