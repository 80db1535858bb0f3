"""The training loop: AdamW on Ultralytics' own loss."""

import math
import shutil
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from touchline.core.detection.weights import check_saving, load_network, save_network  # isort: skip
from ultralytics.cfg import get_cfg
from ultralytics.utils.loss import v8DetectionLoss

from touchline.core.detection.classes import class_groups
from touchline.core.detection.devices import choose_device, has_bfloat16
from touchline.core.detection.finetune.checking import Checker
from touchline.core.detection.finetune.crops import SIDE, Pool, cut_pools, mosaic
from touchline.core.detection.finetune.labelled import Labelled
from touchline.core.detection.finetune.report import REPORT_FILE, Report, TuneSettings
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.formats.atomic import atomic_path

_MOST_CHECKS, _FEWEST_STEPS_A_CHECK = 4, 50
_WARM_UP = 20
_MOST_FRAMES = 1000


def fine_tune(
    base: Path,
    train: Sequence[Labelled],
    held_out: Sequence[Labelled],
    out: Path,
    folder: Path,
    settings: TuneSettings,
    device: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Train `base` into `out`. The weights after the last step are kept, so the held-out score selects nothing.

    `folder` holds the growing report and a checkpoint at each check. Called again on it, training goes on from there.
    """
    began, device = time.perf_counter(), choose_device(device)
    folder.mkdir(parents=True, exist_ok=True)
    report = Report.read(folder / REPORT_FILE) or _new_report(base, train, held_out, settings)
    began -= report.seconds
    done = report.checks[-1].step if report.checks else 0
    del report.losses[done:]

    def checkpoint(step: int) -> Path:
        return folder / f"step-{step}.safetensors" if step else base

    def record() -> None:
        report.seconds = time.perf_counter() - began
        report.write(folder / REPORT_FILE)

    progress(0, "Loading the model")
    trainer = _Trainer(checkpoint(done), settings, device, done)
    check_saving(checkpoint(done), folder / "trial.safetensors")
    frames = min(max(settings.steps * trainer.batch // 20, 8), _MOST_FRAMES)
    pools = cut_pools(train, frames, trainer.random, portion(progress, 0, 0.03))
    checker = Checker(held_out, folder, device, portion(progress, 0.03, 0.04))
    if not report.checks:
        report.checks.append(checker.check(base, 0, portion(progress, 0.04, 0.08)))
    stages = min(max(settings.steps // _FEWEST_STEPS_A_CHECK, 1), _MOST_CHECKS)
    for stage, (start, stop) in enumerate(pairwise(np.linspace(0, settings.steps, stages + 1, dtype=int).tolist())):
        if stop <= done:
            continue
        within = portion(progress, 0.08 + 0.92 * stage / stages, 0.08 + 0.92 * (stage + 1) / stages)
        for step in range(start, stop):
            within(0.85 * (step - start) / (stop - start), f"Training, step {step + 1:,} of {settings.steps:,}")
            if step % max(10, settings.steps // 200) == 0:
                record()
            report.losses.append(round(trainer.step(step, pools), 4))
        save_network(trainer.network, checkpoint(stop))
        report.checks.append(checker.check(checkpoint(stop), stop, portion(within, 0.85, 1)))
        record()
    if report.checks[-1].map50_95 < report.checks[0].map50_95:
        report.notes.append("The result scores lower than the model that it started from. Try more steps or labels.")
    with atomic_path(out) as partial:
        shutil.copyfile(checkpoint(settings.steps), partial)
    return report


def _new_report(base: Path, train: Sequence[Labelled], held_out: Sequence[Labelled], settings: TuneSettings) -> Report:
    notes = []
    if not all(clip.labels_referees for clip in train):
        notes.append("Some labels leave the referees out, so the model learns to pass over them too.")
    if not any(clip.labels_ball for clip in train):
        notes.append("The labels name no ball, so finding it was neither taught nor penalised.")
    trained, checked = ([clip.name for clip in clips] for clips in (train, held_out))
    return Report(base=base.stem, settings=settings, trained_on=trained, checked_on=checked, notes=notes)


class _Trainer:
    def __init__(self, model: Path, settings: TuneSettings, device: str, first_step: int) -> None:
        self.network = load_network(model).float().to(device, memory_format=torch.channels_last).train()
        if self.network.model[-1].cv2 is None:
            raise InputError(model, "this model was stripped for inference, and cannot be trained further.")
        self.network.args = get_cfg()
        self.random = np.random.default_rng([settings.seed, first_step])
        self.batch = settings.batch or (8 if device == "cpu" else 32)
        self._settings, self._device, self._first_step = settings, torch.device(device), first_step
        self._half_precision = device != "cpu" and has_bfloat16(device)
        self._people, self._balls = class_groups(self.network.names)
        self._loss = v8DetectionLoss(self.network)
        # The layer that turns distributions into distances is a constant.
        self._weights = [p.requires_grad_() for name, p in self.network.named_parameters() if ".dfl." not in name]
        groups = [
            {"params": [p for p in self._weights if p.ndim > 1], "weight_decay": 0.01},
            {"params": [p for p in self._weights if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)

    def step(self, step: int, pools: Sequence[Pool]) -> float:
        rise = min(1.0, (step - self._first_step + 1) / _WARM_UP)
        fall = 0.51 + 0.49 * math.cos(math.pi * step / self._settings.steps)
        for group in self._optimiser.param_groups:
            group["lr"] = self._settings.learning_rate * rise * fall
        try:
            loss = self._batch_loss([pools[index] for index in self.random.integers(len(pools), size=self.batch)])
            self._optimiser.zero_grad()
            loss.backward()
        except torch.OutOfMemoryError as error:
            raise TouchlineError(f"The GPU has no room for a batch of {self.batch}. Choose a smaller one.") from error
        if not math.isfinite(value := loss.item()):
            raise TouchlineError("Training diverged. Choose a lower learning rate.")
        torch.nn.utils.clip_grad_norm_(self._weights, 10)
        self._optimiser.step()
        return value

    def _batch_loss(self, pools: Sequence[Pool]) -> torch.Tensor:
        pictures, boxes = zip(*(mosaic(pool, self.random) for pool in pools), strict=True)
        rows = np.concatenate([np.column_stack([each, np.full(len(each), n)]) for n, each in enumerate(boxes)])
        rows = rows if self._balls else rows[rows[:, 4] == 0]
        targets = {
            "batch_idx": rows[:, 5],
            "cls": np.where(rows[:, 4], (self._balls or self._people)[0], self._people[0]),
            "bboxes": np.column_stack([rows[:, :2] + rows[:, 2:4] / 2, rows[:, 2:4]]) / SIDE,
        }
        # Where a clip's ball is not labelled, finding one is no mistake.
        counted = np.ones((len(pools), 1, len(self.network.names)))
        counted[..., self._balls] = np.reshape([pool.labels_ball for pool in pools], (-1, 1, 1))
        self._loss.class_weights = self._tensor(counted)
        images = torch.from_numpy(np.stack(pictures)).to(self._device).permute(0, 3, 1, 2) / 255
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._half_precision):
            answer = self.network.predict(images)
        answer = answer.get("one2many", answer)
        single = {"boxes": answer["boxes"].float(), "scores": answer["scores"].float(), "feats": answer["feats"]}
        return self._loss(single, {name: self._tensor(value) for name, value in targets.items()})[0].sum() / len(pools)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)
