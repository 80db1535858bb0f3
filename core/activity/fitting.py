"""The training loop that all activity models share."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from touchline.core.detection.devices import has_bfloat16
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress

_CHECKS = 8


@dataclass(frozen=True)
class Recipe:
    draws: int
    batch: int
    rate: float
    decay: float = 0.01


@dataclass(frozen=True, eq=False)
class Batches:
    labels: np.ndarray
    inputs: Callable[[np.ndarray], tuple[Tensor, ...]]
    """The network's arguments for these rows."""


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Each row's chance of being drawn, so that every class that is present is drawn equally often."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()


def fit(network: nn.Module, train: Batches, valid: Batches, recipe: Recipe, seed: int, progress: Progress) -> float:
    """Leave the network with the weights of the lowest balanced validation loss, and return their mean recall."""
    device = next(network.parameters()).device
    steps = max(1, recipe.draws // recipe.batch)
    draws = np.random.default_rng(seed).choice(
        len(train.labels), (steps, recipe.batch), p=balanced_weights(train.labels)
    )
    optimiser = torch.optim.AdamW(network.parameters(), recipe.rate, weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, 25 * (step + 1) / steps) * (1 + math.cos(math.pi * step / steps)) / 2
    )
    best_loss, best_recall, best_weights = math.inf, 0.0, None
    for step, rows in enumerate(draws, start=1):
        progress(step / steps, "Training")
        logits = _logits(network.train(), train, rows, device)
        loss = nn.functional.cross_entropy(
            logits, torch.from_numpy(train.labels[rows]).to(device), label_smoothing=0.02
        )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        if step * _CHECKS // steps > (step - 1) * _CHECKS // steps:
            valid_loss, recall = _validate(network.eval(), valid, recipe.batch, device)
            if valid_loss < best_loss:
                best_loss, best_recall, best_weights = valid_loss, recall, copy.deepcopy(network.state_dict())
    if best_weights is None:
        raise TouchlineError(
            "Training diverged: the validation loss is not a number. Check the data for absurd values."
        )
    network.load_state_dict(best_weights)
    return best_recall


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, and else no change."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(str(device)))


def _logits(network: nn.Module, batches: Batches, rows: np.ndarray, device: torch.device) -> Tensor:
    with half_precision(device):
        return network(*(tensor.to(device) for tensor in batches.inputs(rows))).float()


@torch.no_grad()
def _validate(network: nn.Module, valid: Batches, batch: int, device: torch.device) -> tuple[float, float]:
    every, labels = np.arange(len(valid.labels)), torch.from_numpy(valid.labels)
    logits = torch.cat(
        [_logits(network, valid, every[start : start + batch], device) for start in every[::batch]]
    ).cpu()
    weights = balanced_weights(valid.labels)
    losses = nn.functional.cross_entropy(logits, labels, reduction="none").numpy()
    return float(losses @ weights), float(100 * (logits.argmax(dim=1) == labels).numpy() @ weights)
