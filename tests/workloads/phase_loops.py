"""Loops with a wait that belongs to a known phase, or to none. run_loops.py runs them.

Each prints a line of JSON with its own measurements, which exclude the first step.
"""

import contextlib
import json
import os
import queue
import tempfile
import threading
import time

import torch
from torch.utils.data import DataLoader, Dataset

from tests.workloads.loops import build_model, compute_loss, index_by_name

STEPS = 6
WAIT_SECONDS = 0.1
FORWARD_SECONDS = 0.02


class SlowDataset(Dataset):
    def __init__(self, row_count, delay_seconds):
        self.row_count, self.delay_seconds = row_count, delay_seconds

    def __len__(self):
        return self.row_count

    def __getitem__(self, index):
        time.sleep(self.delay_seconds)
        return {"features": torch.ones(16), "labels": torch.ones(1)}


def print_measurements(**seconds):
    print(json.dumps({os.environ["STEPSCOPE_JOB"]: seconds}) + "\n", end="", flush=True)


def train_and_measure(batches, after_step=lambda model: None):
    """Prints the total of the times between steps, and of the times in `after_step`."""
    model = build_model()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    waits, excluded = [], []
    start_time = time.perf_counter()
    for batch in batches:
        waits.append(time.perf_counter() - start_time)
        loss = compute_loss(model, batch["features"])
        time.sleep(FORWARD_SECONDS)
        loss.backward()
        optimizer.step()
        start_time = time.perf_counter()
        loss.item()
        after_step(model)
        excluded.append(time.perf_counter() - start_time)
    print_measurements(between_steps=sum(waits[1:]), after_step=sum(excluded[:-1]))


def run_plain_iterator():
    dataset = SlowDataset(STEPS, WAIT_SECONDS)
    thread = threading.Thread(
        target=train_and_measure, args=[map(dataset.__getitem__, range(STEPS))]
    )
    thread.start()
    thread.join()


def run_producer_thread():
    batch_queue = queue.Queue(2)

    def produce_batches():
        for batch in DataLoader(SlowDataset(STEPS * 50, WAIT_SECONDS / 50), batch_size=50):
            batch_queue.put(batch)
        batch_queue.put(None)

    threading.Thread(target=produce_batches).start()
    train_and_measure(iter(batch_queue.get, None))


def run_slow_loader_start():
    class SlowContext(type(torch.multiprocessing.get_context("fork"))):
        """Starts a worker as slowly as `spawn` does, without importing PyTorch again."""

        def Process(self, **arguments):
            time.sleep(3 * WAIT_SECONDS)
            return super().Process(**arguments)

    loader = DataLoader(SlowDataset(2, 0), num_workers=1, multiprocessing_context=SlowContext())
    train_and_measure(batch for _ in range(STEPS // 2) for batch in loader)


def run_evaluation(context=torch.no_grad, batch_count=1):
    step_numbers = iter(range(STEPS))

    def evaluate_model(model):
        if next(step_numbers) % 2 == 1:
            for batch in DataLoader(SlowDataset(batch_count, 3 * WAIT_SECONDS / batch_count)):
                with context():
                    compute_loss(model, batch["features"])

    train_and_measure(DataLoader(SlowDataset(STEPS, 0)), evaluate_model)


def run_evaluation_in_inference_mode():
    run_evaluation(torch.inference_mode, batch_count=5)


def run_evaluation_with_gradients():
    run_evaluation(contextlib.nullcontext, batch_count=5)


def run_trainer_evaluation():
    from transformers import Trainer, TrainingArguments

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = build_model()

        def forward(self, features, labels):
            return {"loss": compute_loss(self.model, features)}

    with tempfile.TemporaryDirectory() as output_directory:
        arguments = TrainingArguments(
            output_directory,
            max_steps=STEPS,
            per_device_train_batch_size=1,
            per_device_eval_batch_size=1,
            gradient_accumulation_steps=2,
            eval_strategy="steps",
            eval_steps=2,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
            use_cpu=True,
        )
        training_set = SlowDataset(4 * STEPS, WAIT_SECONDS / 10)
        evaluation_set = SlowDataset(5, WAIT_SECONDS)
        Trainer(Model(), arguments, train_dataset=training_set, eval_dataset=evaluation_set).train()


def run_failed_backward_pass():
    def fail_and_recover(model):
        loss = compute_loss(model, torch.ones(16))
        loss.register_hook(lambda _: 1 / 0)
        with contextlib.suppress(ZeroDivisionError):
            loss.backward()
        time.sleep(WAIT_SECONDS)

    train_and_measure(DataLoader(SlowDataset(STEPS, 0)), fail_and_recover)


ALL_LOOPS = index_by_name(
    run_trainer_evaluation,
    run_plain_iterator,
    run_producer_thread,
    run_slow_loader_start,
    run_evaluation,
    run_evaluation_in_inference_mode,
    run_evaluation_with_gradients,
    run_failed_backward_pass,
)
