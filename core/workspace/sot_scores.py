"""Followed targets' scores against the ground truth, and the benchmark that they add up to.

A followed run names its true target in `settings["track"]`: the one of a single-object dataset, or a labelled player.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import BaseModel

from touchline.core.domain.boxes import iou
from touchline.core.domain.clip import LABELS, Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.target import TARGET_TRACK, Target, box_rows
from touchline.core.domain.tracks import BOX
from touchline.core.domain.visibility import labels_of
from touchline.core.formats.atomic import atomic_path
from touchline.core.metrics.sot import Curves, by_label, computed_scenarios, evaluate, first_loss, overlaps
from touchline.core.workspace.entry_names import entry_names
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revision, revisions

_VERSION = 1
_SAME_TARGET_IOU = 0.4


class Summary(BaseModel, frozen=True):
    success: list[float]
    precision: list[float]
    normalized_precision: list[float]
    first_loss: int | None
    """A frame of the clip."""
    computed_scenarios: list[str]

    @property
    def curves(self) -> Curves:
        return Curves(np.array(self.success), np.array(self.precision), np.array(self.normalized_precision))


def labels_run(workspace: Workspace, clip: Clip) -> Run | None:
    """The clip's ground truth, of one target or of everyone."""
    return next(iter(workspace.runs(clip.id, LABELS)), None)


def true_target(workspace: Workspace, truth: Run, track: int, start: int, stop: int | None) -> Target:
    labels = load_tracks(workspace, truth)
    return Target.of(labels, track, start, stop or labels.frame_count, truth.settings.get("rules", "avist"))


def visible_boxes(workspace: Workspace, truth: Run, frame: int) -> dict[int, np.ndarray]:
    """By track, the labelled targets that can be seen on a frame."""
    labels = load_tracks(workspace, truth).between(frame, frame + 1)
    seen = labels.where(~pl.col("ignore"), *(pl.col(side) > 0 for side in BOX[2:]))
    return dict(zip(seen.table["track"].to_list(), seen.boxes(), strict=True))


def labelled_as(box: np.ndarray, labelled: dict[int, np.ndarray]) -> int | None:
    """The labelled target that a box was plainly meant for."""
    overlap = {track: float(iou(box, true)) for track, true in labelled.items()}
    return max((track for track in overlap if overlap[track] > _SAME_TARGET_IOU), key=overlap.__getitem__, default=None)


def run_overlaps(workspace: Workspace, run: Run, truth: Run) -> tuple[np.ndarray, Target]:
    """The overlap on each frame from the run's start, -1 where the truth has no valid box; and that truth."""
    result, target = _compared(workspace, run, truth)
    return overlaps(result, target), target


def run_summary(workspace: Workspace, run: Run, truth: Run) -> Summary:
    """Worked out once for each revision of the ground truth, and kept in the run's cache."""
    return _summary(workspace, run, truth, revision(workspace, truth))


def _summary(workspace: Workspace, run: Run, truth: Run, truth_revision: str) -> Summary:
    path = workspace.cache(run.id) / f"sot-{digest(_VERSION, truth_revision)}.json"
    if not path.exists():
        result, target = _compared(workspace, run, truth)
        curves, loss = evaluate(result, target), first_loss(overlaps(result, target))
        summary = Summary(
            **{name: values.tolist() for name, values in vars(curves).items()},
            first_loss=None if loss is None else run.start + loss,
            computed_scenarios=computed_scenarios(target),
        )
        with atomic_path(path) as partial:
            partial.write_text(summary.model_dump_json(), encoding="utf-8")
    return _read_summary(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8192)
def _read_summary(path: Path, written: int) -> Summary:
    """`written` keeps what is in memory from outliving a cleared cache."""
    return Summary.model_validate_json(path.read_bytes())


def _compared(workspace: Workspace, run: Run, truth: Run) -> tuple[np.ndarray, Target]:
    stop = max(run.start + 1, min(filter(None, (run.stop, truth.stop))))
    result = box_rows(workspace.stored_tracks(run.id), run.start, stop)[: run.settings.get("rows")]
    track = run.settings["track"]
    if truth.origin is Origin.TRUTH:
        # Corrected labels may number the players anew. The target is whoever the run started on.
        started_on = labelled_as(result[0], visible_boxes(workspace, truth, run.start))
        track = track if started_on is None else started_on
    return result, true_target(workspace, truth, track, run.start, stop)


@dataclass(frozen=True, eq=False)
class Trial:
    """One true target over one range of frames, under one simulated condition or none."""

    clip: Clip
    truth: Run
    track: int
    frames: tuple[int, int]
    condition: str = ""
    seed: int = 0
    runs: dict[str, list[Run]] = field(default_factory=dict)
    """For each entry, under its name in `entry_names`. Several where it was run repeatedly."""

    @classmethod
    def of(cls, clip: Clip, truth: Run, run: Run) -> "Trial":
        # The enhancement counts as a part of the tracker.
        condition = run.condition.partition(" + ")[0].removeprefix("clear")
        seed = (run.settings.get("treatment") or {}).get("seed", 0) if condition else 0
        stop = min(filter(None, (run.stop, truth.stop, clip.frame_count)))
        return cls(clip, truth, run.settings.get("track", TARGET_TRACK), (run.start, stop), condition, seed)

    @property
    def key(self) -> str:
        return f"{self.clip.id}-{self.track}-{self.frames[0]}-{self.frames[1]}-{self.condition}{self.seed or ''}"

    @property
    def is_whole(self) -> bool:
        return self.frames == (self.truth.start, self.truth.stop or self.clip.frame_count)

    @property
    def is_set_apart(self) -> bool:
        """Whether it is anything but a whole sequence as it was filmed."""
        return self.clip.simulated or bool(self.condition) or not self.is_whole

    @property
    def pool(self) -> str:
        """What it is averaged with. A dataset's own name stands for its whole sequences as they were filmed."""
        kinds = ["simulated"] if self.clip.simulated else []
        if self.condition:
            kinds.append("stress tests" if kinds else "simulated conditions")
        elif not self.is_whole:
            kinds.append("parts of sequences")
        return (self.clip.dataset or "Own clips") + (f" ({', '.join(kinds)})" if kinds else "")

    @property
    def details(self) -> list[str]:
        """What tells it from the clip's other trials."""
        told = {
            f"target {self.track}": self.truth.origin is not Origin.TARGET,
            f"simulated {self.condition}": self.condition,
            f"seed {self.seed}": self.seed,
            f"frames {self.frames[0]}–{self.frames[1] - 1}": not self.is_whole,
        }
        return [words for words, needed in told.items() if needed]


def trials(workspace: Workspace) -> dict[str, list[Trial]]:
    """By `Trial.pool`. Only runs that started from the true box count, and a stress test's clear case stays with it.

    Where a dataset has results, its sequences without any are there too, with no runs.
    """
    runs = workspace.runs()
    clips, names = {clip.id: clip for clip in workspace.clips()}, entry_names(runs)
    truths = {run.clip: run for run in reversed(runs) if run.origin in LABELS and run.clip in clips}
    found: dict[str, Trial] = {}
    for run in runs:
        if run.origin is Origin.FOLLOWED and run.clip in truths and run.settings.get("box") is None:
            trial = Trial.of(clips[run.clip], truths[run.clip], run)
            if trial.condition or not run.settings.get("swept"):
                own = found.setdefault(trial.key, trial).runs.setdefault(names[run.entry], [])
                if all(newer.settings.get("repeat") != run.settings.get("repeat") for newer in own):
                    own.append(run)
    pools: dict[str, list[Trial]] = {trial.pool: [] for trial in found.values()}
    for truth in truths.values():
        if truth.origin is Origin.TARGET and (trial := Trial.of(clips[truth.clip], truth, truth)).pool in pools:
            found.setdefault(trial.key, trial)
    for trial in sorted(found.values(), key=lambda trial: trial.clip.name):
        pools[trial.pool].append(trial)
    return pools


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Trackers on the trials that all of them have run, each by its key."""

    trials: dict[str, Trial]
    curves: dict[str, dict[str, Curves]]
    """By tracker."""
    first_losses: dict[str, dict[str, int | None]]
    attributes: dict[str, list[str]]
    scenarios: dict[str, list[str]]

    def overall(self) -> dict[str, Curves]:
        """By tracker, the best first."""
        means = {tracker: Curves.mean(own[key] for key in self.trials) for tracker, own in self.curves.items()}
        return dict(sorted(means.items(), key=lambda item: -item[1].success.mean()))

    def grouped(self, labels: dict[str, list[str]]) -> dict[str, dict[str, tuple[int, Curves]]]:
        """By tracker and then by label, which is one of `attributes` or of `scenarios`."""
        return {tracker: by_label(own, labels) for tracker, own in self.curves.items()}

    def carrying(self, label: str) -> list[str]:
        return [key for key in self.trials if label in self.attributes[key] or label in self.scenarios[key]]


def benchmark(workspace: Workspace, candidates: Iterable[Trial], trackers: Sequence[str]) -> Benchmark:
    shared = {trial.key: trial for trial in candidates if trackers and set(trackers) <= trial.runs.keys()}
    result = Benchmark(shared, {name: {} for name in trackers}, {name: {} for name in trackers}, {}, {})
    revision_of = revisions(workspace)
    for key, trial in shared.items():
        truth_revision = revision_of(trial.truth, trial.clip)
        for name in trackers:
            summaries = [_summary(workspace, run, trial.truth, truth_revision) for run in trial.runs[name]]
            result.curves[name][key] = Curves.mean(summary.curves for summary in summaries)
            result.first_losses[name][key] = summaries[0].first_loss
        result.attributes[key], scenarios = labels_of(trial.clip.tags, trial.condition)
        result.scenarios[key] = scenarios + summaries[0].computed_scenarios
    return result
