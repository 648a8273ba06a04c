"""Prints the exact losses of a deterministic job.

Usage: python -m tests.workloads.deterministic MODE
"""

import json
import os
import sys

import torch
from torch import nn

from tests.workloads.training_steps import capture_graph

STEP_COUNT = 1500  # well past the fully traced startup, so that tracing is paused and resumed


def main(mode):
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(True)
    torch.manual_seed(0)
    layers = [m for _ in range(6) for m in (nn.Linear(128, 128), nn.GELU(), nn.Dropout(0.1))]
    model = nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True, capturable=True)
    forward = torch.compile(model) if mode == "compiled" else model
    latest_loss = torch.zeros((), device="cuda")

    def train_step():
        optimizer.zero_grad()
        batch = torch.randn(64, 128, device="cuda")
        loss = (forward(batch) - batch).square().mean()
        loss.backward()
        optimizer.step()
        latest_loss.copy_(loss.detach())

    step_function = capture_graph(train_step) if mode == "graphed" else train_step
    losses = []
    for _ in range(STEP_COUNT):
        step_function()
        losses.append(latest_loss.clone())
    print(json.dumps([loss.hex() for loss in torch.stack(losses).tolist()]))


if __name__ == "__main__":
    main(sys.argv[1])
