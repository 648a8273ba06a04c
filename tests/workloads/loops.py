"""Training loop variants, each of which makes STEPS parameter updates."""

import io
import os
import tempfile

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

STEPS = 12
DEVICE = os.environ.get("LOOP_DEVICE", "cpu")
# On a CPU, the default backend would spend a minute in the C++ compiler.
BACKEND = "inductor" if DEVICE == "cuda" else "aot_eager"


def build_model():
    return nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 16)).to(DEVICE)


def make_loader(count=STEPS, **options):
    return DataLoader(torch.randn(count * 4, 16), batch_size=4, **options)


def make_tensor_batches(count=STEPS):
    return torch.randn(count, 4, 16)


def compute_loss(model, batch):
    return model(batch.to(DEVICE)).square().mean()


def make_adam(module, **options):
    return torch.optim.Adam(module.parameters(), **options)


def train_model(model, batches, *updates):
    for batch in batches:
        model.zero_grad()
        compute_loss(model, batch).backward()
        for update in updates:
            update()


def init_process_group():
    dist.init_process_group(
        "nccl" if DEVICE == "cuda" else "gloo", store=dist.HashStore(), rank=0, world_size=1
    )


def run_plain(batches=make_loader):
    model = build_model()
    train_model(model, batches(), make_adam(model).step)


def run_without_loader():
    run_plain(make_tensor_batches)


def run_loader_with_workers():
    run_plain(lambda: make_loader(num_workers=2))


def run_accumulation(batches=make_loader):
    model = build_model()
    optimizer = make_adam(model)
    for index, batch in enumerate(batches(8 * STEPS), 1):
        compute_loss(model, batch).backward()
        if index % 8 == 0:
            optimizer.step()
            optimizer.zero_grad()


def run_accumulation_without_loader():
    run_accumulation(make_tensor_batches)


def run_two_optimizers():
    model = build_model()
    train_model(
        model,
        make_loader(),
        make_adam(model[0]).step,
        torch.optim.SGD(model[2].parameters(), 0.01).step,
    )


def run_adversarial(batches=make_loader):
    models = [build_model(), build_model()]
    optimizers = [make_adam(model) for model in models]
    for batch in batches():
        for model, optimizer in zip(models, optimizers, strict=True):
            train_model(model, [batch], optimizer.step)


def run_adversarial_without_loader():
    run_adversarial(make_tensor_batches)


class OptimizerWrapper(torch.optim.Optimizer):
    def __init__(self, inner):
        super().__init__(inner.param_groups[0]["params"], {})
        self.inner = inner

    def step(self):
        self.inner.step()


def run_wrapped_optimizer():
    model = build_model()
    train_model(model, make_loader(), OptimizerWrapper(make_adam(model)).step)


def run_closure():
    model = build_model()
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=3)
    for batch in make_tensor_batches():

        def evaluate_loss(batch=batch):
            optimizer.zero_grad()
            loss = compute_loss(model, batch)
            loss.backward()
            return loss

        optimizer.step(evaluate_loss)


def run_grad_scaler():
    model = build_model()
    optimizer, scaler = make_adam(model), torch.amp.GradScaler(DEVICE)
    for index, batch in enumerate(make_loader(STEPS + 1)):
        optimizer.zero_grad()
        overflow = float("inf") if index == 3 else 1.0  # that update is skipped
        scaler.scale(compute_loss(model, batch) * overflow).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()


def run_evaluation_and_checkpoint():
    model = build_model()
    optimizer = make_adam(model)
    for _ in range(3):
        train_model(model, make_loader(STEPS // 3), optimizer.step)
        with torch.no_grad():
            for batch in make_loader(5):
                compute_loss(model, batch)
        torch.save([model.state_dict(), optimizer.state_dict()], io.BytesIO())


def run_activation_checkpointing():
    model = build_model()
    optimizer = make_adam(model)
    for batch in make_tensor_batches():
        hidden = checkpoint(model, batch.to(DEVICE).requires_grad_(), use_reentrant=True)
        hidden.sum().backward()
        optimizer.step()


def run_optimizer_in_backward():
    model = build_model()
    for parameter in model.parameters():
        optimizer = torch.optim.Adam([parameter])
        parameter.register_post_accumulate_grad_hook(
            lambda _, own_optimizer=optimizer: own_optimizer.step()
        )
    train_model(model, make_tensor_batches())


def run_ddp():
    init_process_group()
    model = nn.parallel.DistributedDataParallel(build_model())
    train_model(model, make_loader(), make_adam(model).step)


def run_fsdp():
    from torch.distributed.fsdp import fully_shard

    init_process_group()
    model = fully_shard(build_model())
    train_model(model, make_loader(), make_adam(model).step)


def run_compiled_model(**options):
    model = torch.compile(build_model(), backend=BACKEND, **options)
    train_model(model, make_loader(), make_adam(model).step)


def run_compiled_optimizer(batches=make_loader):
    model = build_model()
    optimizer = make_adam(model)
    train_model(model, batches(), torch.compile(lambda: optimizer.step(), backend=BACKEND))


def run_compiled_optimizer_without_loader():
    run_compiled_optimizer(make_tensor_batches)


def run_compiled_gradients(warm_up=False):
    """The backward pass is part of the compiled graph, so the autograd engine never runs it."""
    model = build_model()
    optimizer, parameters = make_adam(model), dict(model[:1].named_parameters())
    if warm_up:
        compute_loss(model, torch.randn(4, 16)).backward()

    def compute_functional_loss(values, batch):
        return nn.functional.linear(batch, values["0.weight"], values["0.bias"]).square().mean()

    compute_gradients = torch.compile(torch.func.grad(compute_functional_loss), backend=BACKEND)
    for batch in make_tensor_batches():
        values = {name: parameter.detach() for name, parameter in parameters.items()}
        for name, gradient in compute_gradients(values, batch.to(DEVICE)).items():
            parameters[name].grad = gradient
        optimizer.step()


def run_compiled_gradients_after_warm_up():
    run_compiled_gradients(warm_up=True)


def run_delayed_actor(delayed_names=("actor", "temperature") * 2):
    """SAC: every second iteration updates the actor and the temperature twice."""
    models = {name: build_model() for name in ("critic", *delayed_names)}
    optimizers = {name: make_adam(model) for name, model in models.items()}
    for index, batch in enumerate(make_tensor_batches()):
        for name in ("critic", *(delayed_names if index % 2 == 1 else ())):
            train_model(models[name], [batch], optimizers[name].step)


def run_delayed_actor_without_temperature():
    run_delayed_actor(("actor", "actor"))


def run_zero3():
    """DeepSpeed's calls: a dry run, then one inner step for each sub-group of parameters."""
    model = build_model()
    optimizer = make_adam(model)
    group, parameters = optimizer.param_groups[0], list(model.parameters())

    def step_sub_groups():
        for parameter in parameters:
            group["params"] = [parameter]
            optimizer.step()

    step_sub_groups()
    train_model(model, make_tensor_batches(), step_sub_groups)


def run_pipeline_schedule():
    """Megatron's calls on a middle stage: no loader, interleaved passes, chained optimizers."""
    model = build_model()
    optimizers = [make_adam(model[0]), make_adam(model[2])]
    for _ in range(STEPS):
        outputs = []
        for direction in "FFFBFBFBFBBB":
            if direction == "F":
                outputs.append(model(torch.randn(4, 16, device=DEVICE)))
                continue
            output = outputs.pop(0)
            torch.autograd.Variable._execution_engine.run_backward(
                (output,), (torch.ones_like(output),), False, False, (), True, True
            )
        for optimizer in optimizers:
            optimizer.step()


def run_lightning():
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = build_model()

        def training_step(self, batch):
            return compute_loss(self.model, batch)

        def validation_step(self, batch):
            return compute_loss(self.model, batch)

        def configure_optimizers(self):
            return make_adam(self.model)

    lightning.Trainer(
        accelerator=DEVICE,
        max_epochs=2,
        accumulate_grad_batches=2,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(Module(), make_loader(), make_loader(3))


def run_hugging_face_trainer():
    from transformers import Trainer, TrainingArguments

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.model = build_model()

        def forward(self, x):
            return {"loss": compute_loss(self.model, x)}

    rows = [{"x": row} for row in torch.randn(40, 16)]
    with tempfile.TemporaryDirectory() as directory:
        arguments = TrainingArguments(
            directory,
            max_steps=STEPS,
            per_device_train_batch_size=4,
            gradient_accumulation_steps=2,
            eval_strategy="steps",
            eval_steps=5,
            save_steps=5,
            report_to=[],
            disable_tqdm=True,
            use_cpu=DEVICE == "cpu",
        )
        Trainer(Model(), arguments, train_dataset=rows, eval_dataset=rows).train()


def run_reduce_overhead():
    run_compiled_model(mode="reduce-overhead")


def run_captured_step(after_replay=lambda: None):
    from tests.workloads.training_steps import capture_graph

    model, batch = build_model(), torch.randn(4, 16, device=DEVICE)
    optimizer = make_adam(model, capturable=True)
    replay = capture_graph(lambda: train_model(model, [batch], optimizer.step))
    for _ in range(STEPS):
        replay()
        after_replay()


def run_captured_step_with_explicit_step():
    import ctypes

    run_captured_step(ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).stepscope_step)


def index_by_name(*functions):
    return {function.__name__.removeprefix("run_"): function for function in functions}


PORTABLE_LOOPS = index_by_name(
    run_hugging_face_trainer,
    run_lightning,
    run_compiled_optimizer,
    run_compiled_optimizer_without_loader,
    run_compiled_model,
    run_compiled_gradients,
    run_compiled_gradients_after_warm_up,
    run_plain,
    run_without_loader,
    run_loader_with_workers,
    run_accumulation,
    run_accumulation_without_loader,
    run_two_optimizers,
    run_adversarial,
    run_adversarial_without_loader,
    run_delayed_actor,
    run_delayed_actor_without_temperature,
    run_wrapped_optimizer,
    run_closure,
    run_grad_scaler,
    run_evaluation_and_checkpoint,
    run_activation_checkpointing,
    run_optimizer_in_backward,
    run_ddp,
    run_fsdp,
    run_zero3,
    run_pipeline_schedule,
)
GPU_ONLY_LOOPS = index_by_name(
    run_reduce_overhead, run_captured_step, run_captured_step_with_explicit_step
)
ALL_LOOPS = GPU_ONLY_LOOPS | PORTABLE_LOOPS
