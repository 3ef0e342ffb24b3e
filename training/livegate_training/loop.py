"""The one training loop: any method, on one process or many, resumable to the same weights."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import nn
from torch.utils.data import DataLoader, Dataset

from livegate_training.errors import DataError
from livegate_training.methods.method import Batch, Losses, Method, Objective, Stage
from livegate_training.preset import Schedule

_WARM_UP_SHARE = 0.08


@dataclass(frozen=True)
class Position:
    """How far a run has come: `step` counts over all its stages."""

    step: int = 0
    optimizers: list[dict[str, Any]] = field(default_factory=list)


class _Batches(Dataset[Batch]):
    """Each batch depends on the seed, the step and the process alone, so a resume repeats it."""

    def __init__(self, stage: Stage, seed: int, process: int) -> None:
        self._stage, self._seed, self._process = stage, seed, process

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self._seed, self._process, step])
        return self._stage.draw(rng, self._stage.schedule.batch)


class _Forward(nn.Module):
    """An objective as a module, which is what distributed training wraps."""

    def __init__(self, objective: Objective) -> None:
        super().__init__()
        self.trains = objective.trains
        self._objective = objective

    def forward(self, batch: Batch) -> Losses:
        for module in self._objective.steady:
            module.eval()
        return self._objective.losses(batch)


def rate_factor(schedule: Schedule, step: int) -> float:
    """The share of the learning rate at a stage's step: a linear rise, then a cosine."""
    if schedule.decay == "none":
        return 1.0
    rise = (step + 1) / math.ceil(_WARM_UP_SHARE * schedule.steps)
    return min(rise, 0.5 + 0.5 * math.cos(math.pi * step / schedule.steps))


def _optimizer(module: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in module.named_parameters():
        rate = schedule.learning_rate
        if "backbone" in name and schedule.backbone_learning_rate is not None:
            rate = schedule.backbone_learning_rate
        if parameter.requires_grad and rate > 0:
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "peak": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        fused=True,
    )


class Loop:
    """Runs a method's stages. `save` is called on the main process only."""

    def __init__(self, seed: int, save_every_s: float, workers: int = 0) -> None:
        self._seed, self._save_every_s, self._workers = seed, save_every_s, workers
        cuda = torch.cuda.is_available()
        self.accelerator = Accelerator(
            cpu=not cuda,
            mixed_precision=("bf16" if torch.cuda.is_bf16_supported() else "fp16")
            if cuda
            else "no",
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )

    def run(self, method: Method, start: Position, save: Callable[[Position], None]) -> None:
        method.modules.to(self.accelerator.device)
        main = self.accelerator.is_main_process
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        losses = TextColumn("{task.fields[losses]}", markup=False)
        first = 0
        with Progress(*columns, losses, console=Console(stderr=True), disable=not main) as progress:
            for stage in (stage for stage in method.stages() if stage.schedule.steps):
                end = first + stage.schedule.steps
                steps = range(max(first, start.step), end)
                resumed = start.optimizers if first < start.step else []
                task = progress.add_task(
                    stage.name, total=end - first, completed=end - first - len(steps), losses=""
                )
                saved_at, mean = time.monotonic(), dict[str, float]()
                for position, values in self._steps(method, stage, first, steps, resumed):
                    mean = {k: 0.95 * mean.get(k, v) + 0.05 * v for k, v in values.items()}
                    summary = " ".join(f"{name} {value:.3f}" for name, value in mean.items())
                    progress.update(task, advance=1, losses=summary)
                    due = time.monotonic() - saved_at >= self._save_every_s
                    if main and (due or position.step == end):
                        save(position)
                        saved_at = time.monotonic()
                        if not progress.console.is_terminal:
                            line = f"{stage.name} {position.step - first}/{end - first} {summary}"
                            progress.console.print(line, soft_wrap=True)
                first = end
        self.accelerator.wait_for_everyone()

    def _steps(
        self, method: Method, stage: Stage, first: int, steps: range, resumed: list[dict[str, Any]]
    ) -> Iterator[tuple[Position, dict[str, float]]]:
        if not steps:
            return
        accelerator, schedule = self.accelerator, stage.schedule
        if stage.prepare:
            stage.prepare(accelerator)
        learnable = [p for p in method.modules.parameters() if p.requires_grad]
        parts = [
            accelerator.prepare(_Forward(objective), _optimizer(objective.trains, schedule))
            for objective in stage.objectives
        ]
        for (_, optimizer), state in zip(parts, resumed, strict=False):
            optimizer.load_state_dict(state)
        batches = _Batches(stage, self._seed, accelerator.process_index)
        loader = DataLoader(batches, batch_size=None, sampler=steps, num_workers=self._workers)
        for step, drawn in zip(steps, loader, strict=True):
            torch.manual_seed(hash((self._seed, accelerator.process_index, step)))
            batch, values = send_to_device(drawn, accelerator.device), dict[str, float]()
            for forward, optimizer in parts:
                method.modules.eval().requires_grad_(False)
                forward.train()
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * rate_factor(schedule, step - first)
                    for parameter in group["params"]:
                        parameter.requires_grad_(True)
                losses = forward(batch)
                values |= {name: loss.item() for name, loss in losses.items()}
                if not math.isfinite(sum(values.values())):
                    raise DataError(f"training diverged at step {step}: lower the learning rate")
                accelerator.backward(sum(losses.values()))
                if schedule.clip_norm:
                    accelerator.unscale_gradients(optimizer)
                    nn.utils.clip_grad_norm_(forward.parameters(), schedule.clip_norm)
                optimizer.step()
                optimizer.zero_grad()
            yield Position(step + 1, [optimizer.state_dict() for _, optimizer in parts]), values
        for parameter in learnable:
            parameter.requires_grad_(True)
