"""Scores across clips: one entry for each tracker, its breakdowns, and the errors behind each cell.

for entry in entries(workspace, clips, Matching.IOU):
    entry.tally.summary(), breakdown(entry.scores, "occluded"), worst_moments(errors_of(entry.scores))
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.visibility import labels_of
from touchline.core.metrics.mot import Matching, Outcome, Tally
from touchline.core.metrics.mot.attributes import ATTRIBUTES, BOX_BREAKDOWNS
from touchline.core.metrics.mot.errors import SAME_SWITCH_FRAMES, episodes, is_a, not_in
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.workspace.coverage import on_same_frames
from touchline.core.workspace.edits import EDITS, history
from touchline.core.workspace.entry_names import entry_names
from touchline.core.workspace.scores import UNKNOWN, RunScore, cell_of, run_scores
from touchline.core.workspace.store import Workspace

BREAKDOWNS = {
    **{name: attribute.label for name, attribute in ATTRIBUTES.items()},
    "kind": "Class",
    "team": "Team",
    "sport": "Sport",
    "view": "View",
    "dataset": "Dataset",
    "clip": "Clip",
    "condition": "Simulated condition",
}
"""Each splits all the boxes into cells. So does `TAG` followed by a visibility label: with it, and without."""
TAG = "tag:"
THIN_CELL = 200
"""Scores on fewer true boxes than this are not to be trusted."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A tracker's runs on undegraded video, one for each clip; and apart from them, those on degraded video."""

    id: str
    """`Run.entry`"""
    name: str
    runs: tuple[RunScore, ...]
    degraded_runs: tuple[RunScore, ...]
    is_mended: bool
    """Whether its scores include the user's corrections."""
    stand_in: Run | None
    """A run that counts only because it was asked for, in place of a longer or later one."""

    @cached_property
    def scores(self) -> list[RunScore]:
        return _scorable(self.runs)

    @property
    def degraded(self) -> list[RunScore]:
        return _scorable(self.degraded_runs)

    @cached_property
    def tally(self) -> Tally:
        return Tally.combined(score.tally for score in self.scores)

    def lacking(self, clips: Iterable[Clip]) -> list[Clip]:
        scored = {score.clip.id for score in self.scores}
        return [clip for clip in clips if clip.id not in scored]


@dataclass(frozen=True, eq=False)
class Cell:
    by: str
    key: str
    label: str
    tally: Tally


def labelled_clips(workspace: Workspace) -> list[Clip]:
    labelled = {run.clip for run in workspace.runs(origins=[Origin.TRUTH])}
    return [clip for clip in workspace.clips() if clip.id in labelled]


def entries(
    workspace: Workspace,
    clips: Sequence[Clip],
    matching: Matching | str = Matching.IOU,
    subject: str = PEOPLE,
    asked: Collection[str] = (),
) -> list[Entry]:
    """In name order. On each clip the run counts whose ID is `asked`, else the newest of the longest."""
    if len({clip.simulated for clip in clips}) > 1:
        raise TouchlineError("Simulated and real clips are never scored together. Choose one kind.")
    runs = workspace.runs()
    truths, names = {run.clip: run for run in runs if run.origin is Origin.TRUTH}, entry_names(runs)
    labelled = {clip.id: clip for clip in clips if clip.id in truths}
    tracked = [run for run in runs if run.clip in labelled and run.origin in (Origin.TRACKED, Origin.IMPORTED)]
    chosen: dict[str, dict[tuple[str, str], Run]] = defaultdict(dict)
    stand_ins = {}
    for run in sorted(tracked, key=lambda run: run.start - (run.stop or labelled[run.clip].frame_count)):
        own, place = chosen[run.entry], (run.clip, run.condition)
        if own.setdefault(place, run) is not run and run.id in asked:
            own[place] = stand_ins[run.entry] = run
    order = {clip_id: place for place, clip_id in enumerate(labelled)}
    edited, found = workspace.documents.revisions(EDITS), []
    for entry in sorted(chosen, key=lambda entry: names[entry].casefold()):
        ordered = sorted(chosen[entry].values(), key=lambda run: (order[run.clip], run.condition))
        compared = ((labelled[run.clip], run, truths[run.clip]) for run in ordered)
        scores = run_scores(workspace, compared, Matching(matching), subject)
        clean = tuple(score for score in scores if not score.run.condition)
        degraded = tuple(score for score in scores if score.run.condition)
        is_mended = any(history(workspace, score.run).edits for score in clean if score.run.id in edited)
        found.append(Entry(entry, names[entry], clean, degraded, is_mended, stand_ins.get(entry)))
    return found


def rankings(found: Iterable[Entry]) -> list[list[Entry]]:
    """A ranking by HOTA for each set of frames that entries were run on, the largest set first."""
    scored = sorted((entry for entry in found if entry.scores), key=lambda entry: -entry.tally.summary()["HOTA"])
    return on_same_frames(scored, lambda entry: entry.scores)


def ranked(found: Iterable[Entry]) -> list[Entry]:
    """The `rankings`, one after another."""
    return [entry for ranking in rankings(found) for entry in ranking]


def classes_apart(scores: Iterable[RunScore]) -> dict[str, Tally]:
    """Players, referees and ball, each matched only with predictions of its own class."""
    parts = defaultdict(list)
    for score in scores:
        for name, tally in score.stored.classes.items():
            parts[name].append(tally)
    return {name: Tally.combined(tallies) for name, tallies in parts.items()}


def tag_breakdowns(scores: Iterable[RunScore]) -> list[str]:
    return sorted({TAG + label for score in scores for label in _labels(score)})


def breakdown(scores: Iterable[RunScore], by: str) -> list[Cell]:
    """The cells' tallies add up to the total, and each cell's scores are worked out from its own."""
    parts: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for score in scores:
        for key, tally in score.stored.cells[by].items() if by in BOX_BREAKDOWNS else [("", score.tally)]:
            parts[_cell(score, by, key)].append(tally)
    cells = [Cell(by, key, label, Tally.combined(tallies)) for (key, label), tallies in parts.items()]
    first = ("true", "player", "goalkeeper")
    return sorted(
        cells, key=lambda c: (c.key == UNKNOWN, first.index(c.key) if c.key in first else 3, c.label.casefold())
    )


def errors_of(scores: Sequence[RunScore]) -> pl.DataFrame:
    """Every miss, false box and switch of some scores, each with its `run`."""
    return _errors(_Keyed(scores))


def in_cell(errors: pl.DataFrame, scores: Iterable[RunScore], by: str, key: str) -> pl.DataFrame:
    """The rows of `errors_of` that a cell counts."""
    runs = defaultdict(list)
    for score in scores:
        for value in score.stored.cells[by] if by in BOX_BREAKDOWNS else [""]:
            if _cell(score, by, value)[0] == key:
                runs[value].append(score.run.id)
    tests = [
        pl.col("run").is_in(ids) & (cell_of(pl.col(by)) == value if value else True) for value, ids in runs.items()
    ]
    return errors.filter(pl.any_horizontal(False, *tests))


def worst_moments(errors: pl.DataFrame) -> pl.DataFrame:
    """Episodes: switches, then misses and false boxes, each with the longest-lasting first."""
    lasting = pl.coalesce("kept", "boxes").cast(pl.Int64)
    return episodes(errors).sort(~is_a(Outcome.SWITCH), -lasting, maintain_order=True)


def only_in(own: Sequence[RunScore], others: Sequence[RunScore]) -> pl.DataFrame:
    """Of `coverage.paired` scores, the errors that the first make and the second do not."""
    return _only_in(_Keyed(own), _Keyed(others))


class _Keyed:
    """Scores as the argument of a cached function."""

    def __init__(self, scores: Sequence[RunScore]) -> None:
        self.scores = scores
        self._keys = tuple(score.key for score in scores)

    def __hash__(self) -> int:
        return hash(self._keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self._keys == other._keys


@lru_cache(maxsize=6)
def _errors(keyed: _Keyed) -> pl.DataFrame:
    runs = {str(score.errors_file()): score.run.id for score in keyed.scores}
    errors = pl.read_parquet(list(runs), glob=False, include_file_paths="run").rechunk()
    return errors.with_columns(pl.col("run").replace_strict(runs, return_dtype=pl.Enum(list(runs.values()))))


@lru_cache(maxsize=4)
def _only_in(own: _Keyed, others: _Keyed) -> pl.DataFrame:
    # The clips are laid end to end, so that hundreds are compared in one pass.
    starts = np.cumsum([0, *(score.clip.frame_count + SAME_SWITCH_FRAMES for score in own.scores)], dtype=np.int32)
    start = pl.lit(pl.Series(starts)).gather(pl.col("run").to_physical())
    sides = (_errors(keyed).with_columns(pl.col("frame") + start) for keyed in (own, others))
    return not_in(*sides).with_columns(pl.col("frame") - start)


def _scorable(scores: Iterable[RunScore]) -> list[RunScore]:
    return [score for score in scores if not score.stored.problem]


def _labels(score: RunScore) -> set[str]:
    attributes, scenarios = labels_of(score.clip.tags, score.run.condition)
    return {*attributes, *scenarios}


def _cell(score: RunScore, by: str, value: str) -> tuple[str, str]:
    """The key and the label of the cell that a score's boxes with `value` fall in."""
    clip = score.clip
    if by == "clip":
        return clip.id, clip.title
    if by.startswith(TAG):
        tag = by.removeprefix(TAG)
        return ("true", tag) if tag in _labels(score) else ("false", f"No {tag.lower()}")
    if value == UNKNOWN:
        return value, "No team" if by == "team" else "Image size unknown"
    if by in ATTRIBUTES:
        return value, ATTRIBUTES[by].label if value == "true" else ATTRIBUTES[by].opposite
    if by == "kind":
        return value, f"{value.capitalize()}s"
    if by == "team":
        return (clip.teams[int(value)].name,) * 2
    label = {
        "sport": clip.sport.capitalize(),
        "view": f"{clip.view.capitalize()} view",
        "dataset": clip.dataset or "No dataset",
        "condition": score.run.condition or "as filmed",
    }[by]
    return label, label
