"""Trains an activity model on labelled windows."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from touchline.core.activity.fitting import Batches, Recipe, fit, half_precision
from touchline.core.activity.models import Card
from touchline.core.activity.noise import degrade_variously
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.sets import WindowSet
from touchline.core.activity.simulated import MATCH_SECONDS, NO_ACTION, Examples, simulate_examples
from touchline.core.domain.actions import Architecture, Definitions
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.domain.windows import NODES, TEAM_SIZE, Windows
from touchline.core.metrics.classification import label_codes

RECIPES = {
    Architecture.POSITIONS: Recipe(draws=800_000, batch=128, rate=3e-3, decay=0.1),
    Architecture.SPOTTER: Recipe(draws=200_000, batch=128, rate=3e-3, decay=0.1),
    Architecture.REFERENCE: Recipe(draws=64_000, batch=32, rate=1e-3),
    Architecture.PIXELS: Recipe(draws=20_000, batch=32, rate=1e-3, decay=0.1),
}
FINE_TUNING = Recipe(draws=200_000, batch=8, rate=5e-5, decay=1e-4)
_MOST_PASSES = 100
_SWAPPED_TEAMS = np.r_[0, 1 + TEAM_SIZE : NODES, 1 : 1 + TEAM_SIZE]


@dataclass(frozen=True)
class Course:
    architecture: Architecture = Architecture.POSITIONS
    backbone: str = ""
    fine_tune: bool = False
    draws: int | None = None
    """By default the recipe's, and fewer for a small set."""
    seed: int = 0
    device: str | None = None

    def card(self, windows: int, trained_on: str, definitions: Definitions, simulated: bool) -> Card:
        pixels = self.architecture is Architecture.PIXELS
        recipe = FINE_TUNING if pixels and self.fine_tune else RECIPES[self.architecture]
        return Card(
            architecture=self.architecture,
            definitions=definitions,
            simulated=simulated,
            trained_on=trained_on,
            draws=self.draws or min(recipe.draws, _MOST_PASSES * windows),
            backbone=self.backbone if pixels else "",
            fine_tuned=pixels and self.fine_tune,
        )


def train_on_simulated(course: Course, matches: int, progress: Progress = silent) -> Recognizer:
    if course.architecture is Architecture.PIXELS:
        raise TouchlineError(
            "Draw the video first, with `touchline windows simulated --film`, and train on that folder."
        )
    train = simulate_examples("train", matches, portion(progress, 0, 0.25))
    valid = simulate_examples("valid", max(1, matches // 20), portion(progress, 0.25, 0.27))
    trained_on = f"{matches} simulated matches of {MATCH_SECONDS // 60} minutes"
    card = course.card(len(train.labels), trained_on, Definitions.EVERYDAY, simulated=True)
    return train_on_positions(card, train, valid, course.seed, course.device, portion(progress, 0.27, 1))


def train_on_sets(course: Course, train: WindowSet, valid: WindowSet, progress: Progress = silent) -> Recognizer:
    if course.architecture is Architecture.SPOTTER:
        raise TouchlineError("A spotter also needs moments without an action, which only simulated matches give.")
    train, valid = (part.where(pl.col("label").is_not_null()) for part in (train, valid))
    if train.items["label"].n_unique() < 2 or not len(valid):
        raise TouchlineError(f"{train.name} is too small: training needs labels of two classes, and some to check on.")
    train, valid = (part.with_input(course.architecture is Architecture.PIXELS) for part in (train, valid))
    trained_on = f"{len(train):,} {'simulated windows' if train.simulated else f'windows of {train.name}'}"
    card = course.card(len(train), trained_on, train.definitions, train.simulated)
    if card.reads_pixels:
        return _train_on_pixels(card, train, valid, course.seed, course.device, progress)
    learned = Examples(train.all_positions(portion(progress, 0, 0.15)), label_codes(train.items["label"]))
    checked = Examples(valid.all_positions(portion(progress, 0.15, 0.2)), label_codes(valid.items["label"]))
    return train_on_positions(card, learned, checked, course.seed, course.device, portion(progress, 0.2, 1))


def train_on_positions(
    card: Card, train: Examples, valid: Examples, seed: int = 0, device: str | None = None, progress: Progress = silent
) -> Recognizer:
    """Tracking noise is drawn afresh for every batch. On real data the reference goes without, as in its paper."""
    torch.manual_seed(seed)
    model, random = Recognizer.untrained(card, device), np.random.default_rng([seed, 1])
    noisy = card.simulated or card.architecture is not Architecture.REFERENCE
    if card.architecture is Architecture.SPOTTER:
        train, valid = (Examples(part.windows, (part.labels != NO_ACTION).astype(np.int64)) for part in (train, valid))
    else:
        train, valid = train.of_actions(), valid.of_actions()
    checked = degrade_variously(valid.windows, random) if card.simulated else valid.windows

    def drawn(rows: np.ndarray) -> tuple[torch.Tensor, ...]:
        windows = degrade_variously(train.windows[rows], random) if noisy else train.windows[rows]
        return model.network.inputs(
            _mirrored(windows, random) if card.architecture is Architecture.REFERENCE else windows
        )

    validation = Batches(valid.labels, lambda rows: model.network.inputs(checked[rows]))
    return _fitted(model, Batches(train.labels, drawn), validation, RECIPES[card.architecture], seed, progress)


def _train_on_pixels(
    card: Card, train: WindowSet, valid: WindowSet, seed: int, device: str | None, progress: Progress
) -> Recognizer:
    """A frozen backbone sees each clip once, so that a CPU will do. Fine-tuning reads the clips for every batch."""
    torch.manual_seed(seed)
    model, random = Recognizer.untrained(card, device), np.random.default_rng([seed, 1])
    if not card.fine_tuned:
        learned, checked = (
            _frozen(model, train, portion(progress, 0, 0.8)),
            _frozen(model, valid, portion(progress, 0.8, 0.95)),
        )
        return _fitted(model, learned, checked, RECIPES[Architecture.PIXELS], seed, portion(progress, 0.95, 1))
    learned = Batches(label_codes(train.items["label"]), lambda rows: (_jittered(train.frames(rows), random),))
    checked = Batches(label_codes(valid.items["label"]), lambda rows: (torch.from_numpy(valid.frames(rows)),))
    return _fitted(model, learned, checked, FINE_TUNING, seed, progress)


def _fitted(
    model: Recognizer, train: Batches, valid: Batches, recipe: Recipe, seed: int, progress: Progress
) -> Recognizer:
    recall = fit(model.trained_part, train, valid, replace(recipe, draws=model.card.draws), seed, progress)
    return replace(model, card=model.card.model_copy(update={"validation": recall}))


def _mirrored(windows: Windows, random: np.random.Generator) -> Windows:
    """End for end, side for side and team for team, each half of the time."""
    positions, roles = windows.positions.copy(), windows.roles.copy()
    positions[..., :2] *= random.choice([-1, 1], (len(windows), 1, 1, 2))
    swapped = random.random(len(windows)) < 0.5
    positions[swapped], roles[swapped] = positions[swapped][:, :, _SWAPPED_TEAMS], roles[swapped][:, _SWAPPED_TEAMS]
    return Windows(positions, roles)


def _jittered(frames: np.ndarray, random: np.random.Generator) -> torch.Tensor:
    """Half of the clips are mirrored, and each has its own brightness and tint."""
    mirrored = random.random(len(frames)) < 0.5
    frames[mirrored] = frames[mirrored, :, :, ::-1]
    gains = random.uniform(0.8, 1.2, (len(frames), 1, 1, 1, 1)) * random.uniform(0.92, 1.08, (len(frames), 1, 1, 1, 3))
    return (torch.from_numpy(frames) * torch.from_numpy(gains).float()).clamp(max=255).byte()


@torch.no_grad()
def _frozen(model: Recognizer, windows: WindowSet, progress: Progress) -> Batches:
    parts = []
    for rows in windows.batches(model.batch_size, progress, "Looking at the clips"):
        with half_precision(model.device):
            parts.append(model.network.backbone(torch.from_numpy(windows.frames(rows)).to(model.device)).half().cpu())
    features = torch.cat(parts)
    return Batches(label_codes(windows.items["label"]), lambda rows: (features[rows].float(),))
