"""What a training method gives the shared loop: stages, each with its batches and objectives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from numpy.typing import ArrayLike
from torch import Tensor, nn

from livegate_training.data.manifest import Recording
from livegate_training.preset import Schedule

Batch = dict[str, Tensor]
Losses = dict[str, Tensor]


def collate(names: Sequence[str], samples: Sequence[Sequence[ArrayLike]]) -> Batch:
    columns = (torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True))
    return dict(zip(names, columns, strict=True))


@dataclass(frozen=True)
class Objective:
    """One optimiser's part of a step: the weighted `losses` are summed, and update `trains`.

    Every other module is frozen and in eval mode meanwhile, but still passes gradients. A
    parameter with "backbone" in its name takes the schedule's backbone learning rate. Modules
    that are `steady` learn, but in eval mode.
    """

    trains: nn.Module
    losses: Callable[[Batch], Losses]
    steady: Sequence[nn.Module] = ()


@dataclass(frozen=True)
class Stage:
    """Steps that each draw one batch and then take the objectives in turn.

    `prepare` runs first, if any step is left.
    """

    name: str
    schedule: Schedule
    draw: Callable[[np.random.Generator, int], Batch]
    objectives: Sequence[Objective]
    prepare: Callable[[Accelerator], None] | None = None


class Method(ABC):
    """`modules` is all that a checkpoint saves; `recordings` is all that the method reads."""

    modules: nn.ModuleDict
    recordings: Sequence[Recording]

    @abstractmethod
    def stages(self) -> list[Stage]: ...
