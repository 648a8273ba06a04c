"""GPU training steps, from launch-bound to GPU-bound. Each builder returns a step function."""

import torch
from torch import nn

from tests.workloads.shared_gpu import init_shared_gpu_group

VOCABULARY_SIZE = 8192


def make_training_step(model, optimizer, inputs, targets, cache_casts=True):
    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=cache_casts):
            logits = model(inputs)
            loss = nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten())
        loss.backward()
        optimizer.step()

    return step


def build_transformer(layers, width, batch, length, for_capture=False, wrap=lambda model: model):
    layer = nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
    )
    model = nn.Sequential(
        nn.Embedding(VOCABULARY_SIZE, width),
        nn.TransformerEncoder(layer, layers, enable_nested_tensor=False),
        nn.Linear(width, VOCABULARY_SIZE),
    ).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True, capturable=for_capture)
    tokens = torch.randint(VOCABULARY_SIZE, (batch, length), device="cuda")
    return make_training_step(wrap(model), optimizer, tokens, tokens, cache_casts=not for_capture)


def build_small(for_capture=False):
    return build_transformer(6, 256, 8, 128, for_capture)


def build_large():
    return build_transformer(12, 768, 16, 1024)


def build_large_batch():
    """GPU-bound even under a profiler on a slow host, unlike `build_large`."""
    return build_transformer(12, 768, 40, 1024)


def build_resnet():
    import torchvision

    model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(192, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
    return make_training_step(model, optimizer, images, torch.randint(1000, (192,), device="cuda"))


def capture_graph(step):
    """Runs `step` eagerly three times, captures it as a CUDA graph and returns its replay."""
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    graph.step = step  # keeps the graph's tensors alive
    return lambda: graph.replay()


def build_graph():
    return capture_graph(build_small(for_capture=True))


def build_compiled():
    return build_transformer(4, 768, 16, 512, wrap=torch.compile)


def build_copies():
    """A small model whose batch is copied in row by row, and copied back."""
    rows = torch.randn(128, 64, 2048).pin_memory()
    batch = torch.empty_like(rows, device="cuda")
    model = nn.Linear(2048, 256).cuda()
    targets = torch.randint(256, batch.shape[:2], device="cuda")
    update = make_training_step(model, torch.optim.SGD(model.parameters()), batch, targets)

    def step():
        for row, destination in zip(rows, batch, strict=True):
            destination.copy_(row, non_blocking=True)
        rows.copy_(batch, non_blocking=True)
        update()

    return step


def build_two_ranks():
    """Builds one rank's step. Requires the environment variables that torchrun sets."""
    init_shared_gpu_group()
    return build_transformer(2, 256, 32, 512, wrap=nn.parallel.DistributedDataParallel)


WORKLOADS = {
    build.__name__.removeprefix("build_"): build
    for build in (
        build_small,
        build_large,
        build_large_batch,
        build_resnet,
        build_graph,
        build_compiled,
        build_copies,
        build_two_ranks,
    )
}
