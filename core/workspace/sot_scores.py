"""Followed targets' scores against the ground truth, and the benchmark that they add up to.

A followed run names its true target in `settings["track"]`: the one of a single-object dataset, or a labelled player.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.target import Target, box_rows
from touchline.core.domain.visibility import labels_of
from touchline.core.metrics.sot import Curves, by_label, computed_scenarios, evaluate, first_loss, overlaps
from touchline.core.workspace.store import Workspace

_LABELS = (Origin.TARGET, Origin.TRUTH)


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
    return next(iter(workspace.runs(clip.id, _LABELS)), None)


def true_target(workspace: Workspace, truth: Run, track: int, start: int, stop: int | None) -> Target:
    labels = workspace.stored_tracks(truth.id)
    return Target.of(labels, track, start, stop or labels.frame_count, truth.settings.get("rules", "avist"))


def run_overlaps(workspace: Workspace, run: Run, truth: Run) -> tuple[np.ndarray, Target]:
    """The overlap on each frame from the run's start, -1 where the truth has no valid box; and that truth."""
    result, target = _compared(workspace, run, truth)
    return overlaps(result, target), target


def run_summary(workspace: Workspace, run: Run, truth: Run) -> Summary:
    """Worked out once and kept, since neither run can change."""
    name = f"sot-summary-{truth.id}"
    if stored := workspace.documents.read(run.id, name):
        return _parsed(stored)
    result, target = _compared(workspace, run, truth)
    curves, loss = evaluate(result, target), first_loss(overlaps(result, target))
    summary = Summary(
        **{field: values.tolist() for field, values in vars(curves).items()},
        first_loss=None if loss is None else run.start + loss,
        computed_scenarios=computed_scenarios(target),
    )
    workspace.documents.put(run.id, name, summary)
    return summary


@lru_cache(maxsize=8192)
def _parsed(stored: bytes) -> Summary:
    return Summary.model_validate_json(stored)


def _compared(workspace: Workspace, run: Run, truth: Run) -> tuple[np.ndarray, Target]:
    stop = max(run.start + 1, min(filter(None, (run.stop, truth.stop))))
    result = box_rows(workspace.stored_tracks(run.id), run.start, stop)[: run.settings.get("rows")]
    return result, true_target(workspace, truth, run.settings["track"], run.start, stop)


@dataclass(frozen=True, eq=False)
class Trial:
    """One true target over one range of frames, and each tracker's runs on it: several where it was run repeatedly."""

    clip: Clip
    truth: Run
    runs: dict[str, list[Run]]

    @property
    def first_run(self) -> Run:
        return next(iter(self.runs.values()))[0]

    @property
    def key(self) -> str:
        return _trial_key(self.first_run)

    @property
    def details(self) -> list[str]:
        """What tells it from the clip's other trials."""
        run, condition = self.first_run, simulated_condition(self.first_run)
        whole = (run.start, run.stop) == (self.truth.start, self.truth.stop or self.clip.frame_count)
        told = {
            f"target {run.settings['track']}": self.truth.origin is not Origin.TARGET,
            f"simulated {condition}": condition,
            f"frames {run.start}–{(run.stop or 0) - 1}": not whole,
        }
        return [words for words, needed in told.items() if needed]


def simulated_condition(run: Run) -> str:
    """Without the enhancement, which counts as a part of the tracker."""
    return run.condition.partition(" + ")[0].removeprefix("clear")


def same_trial(one: Run, other: Run) -> bool:
    """Whether they follow one target over the same frames, so that they can be shown together."""
    return one is other or (one.settings["track"] is not None and _trial_key(one) == _trial_key(other))


def _trial_key(run: Run) -> str:
    return f"{run.clip}-{run.settings['track']}-{run.start}-{run.stop}-{simulated_condition(run)}"


def trials(workspace: Workspace) -> dict[str, list[Trial]]:
    """By dataset, with simulated footage kept apart. Only runs that started from the true box are compared."""
    clips = {clip.id: clip for clip in workspace.clips()}
    runs = workspace.runs(origins=[*_LABELS, Origin.FOLLOWED])
    truths = {run.clip: run for run in reversed(runs) if run.origin in _LABELS}
    found: dict[str, Trial] = {}
    for run in runs:
        if run.origin is Origin.FOLLOWED and run.clip in truths and run.settings.get("box") is None:
            trial = found.setdefault(_trial_key(run), Trial(clips[run.clip], truths[run.clip], {}))
            own = trial.runs.setdefault(run.name, [])
            if all(newer.settings.get("repeat") != run.settings.get("repeat") for newer in own):
                own.append(run)
    datasets: dict[str, list[Trial]] = {}
    for trial in sorted(
        found.values(), key=lambda trial: (bool(simulated_condition(trial.first_run)), trial.clip.name)
    ):
        kind = " (simulated conditions)" if simulated_condition(trial.first_run) else ""
        simulated = " (simulated)" if trial.clip.simulated else ""
        datasets.setdefault((trial.clip.dataset or "Own clips") + (simulated or kind), []).append(trial)
    return datasets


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
    shared = {trial.key: trial for trial in candidates if set(trackers) <= trial.runs.keys()}
    result = Benchmark(shared, {name: {} for name in trackers}, {name: {} for name in trackers}, {}, {})
    for key, trial in shared.items():
        for name in trackers:
            summaries = [run_summary(workspace, run, trial.truth) for run in trial.runs[name]]
            result.curves[name][key] = Curves.mean(summary.curves for summary in summaries)
            result.first_losses[name][key] = summaries[0].first_loss
        result.attributes[key], scenarios = labels_of(trial.clip.tags, simulated_condition(trial.first_run))
        result.scenarios[key] = scenarios + summaries[0].computed_scenarios
    return result
