"""A PyTorch loop with a phase, a range, a counter, a gauge and a timer. It needs no GPU."""

# mypy: disable-error-code="import-not-found, untyped-decorator"
import stepscope
import torch

stepscope.start()  # before CUDA starts
device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(64, 1, device=device)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
learning_rate = stepscope.Gauge("learning_rate")
backward = stepscope.EventTimer("backward")


@stepscope.phase("data")
def load_batch() -> torch.Tensor:
    return torch.randn(32, 64).to(device)


for _ in range(100):
    batch = load_batch()
    with stepscope.range("loss"):
        loss = model(batch).square().mean()
    with backward:
        loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    learning_rate.set(optimizer.param_groups[0]["lr"])
    stepscope.add_samples(len(batch))
print(f"the last backward pass took {backward.elapsed() * 1e6:.1f} us")

squares = {f"{size}x{size}": torch.randn(size, size, device=device) for size in (64, 256)}
stepscope.benchmark(lambda square: square @ square, squares, publish_as="matmul")
