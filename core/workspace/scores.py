"""A run's score against its clip's ground truth, worked out once for each revision of the two, so it follows edits.

score = score_run(workspace, run)
score.summary["HOTA"], score.notes, score.errors(), score.matches()

`leaderboard` combines scores across clips, breaks them down, and lists the moments behind a cell.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import BaseModel

from touchline.core.domain.clip import Clip, Run, clock
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.metrics.mot import Matching, Scored, Tally
from touchline.core.metrics.mot.attributes import BOX_BREAKDOWNS, with_attributes
from touchline.core.metrics.mot.errors import drawn_outcomes, error_rows
from touchline.core.metrics.mot.protocol import PEOPLE, Comparison, comparison, score_class, score_people
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revisions

UNKNOWN = "unknown"
"""The cell of the boxes that have no value in a breakdown."""
_VERSION = 4
_SUMMARY, _ERRORS, _MATCHES = "summary.json", "errors.parquet", "matches.parquet"


class _Summary(BaseModel, frozen=True):
    """Each list is a tally's values."""

    problem: str = ""
    total: list[float] = []
    classes: dict[str, list[float]] = {}
    cells: dict[str, dict[str, list[float]]] = {}
    notes: tuple[str, ...] = ()
    misfit: str | None = None
    centre_advice: str | None = None
    referees_left_out: int = 0


@dataclass(frozen=True, eq=False)
class Stored:
    """A summary as it is kept in memory."""

    problem: str
    tally: Tally
    classes: dict[str, Tally]
    cells: dict[str, dict[str, Tally]]
    notes: tuple[str, ...]
    misfit: str | None
    centre_advice: str | None
    referees_left_out: int


@dataclass(frozen=True, eq=False)
class RunScore:
    """Made cheaply by `run_scores`; anything that needs the scoring does it on first use."""

    workspace: Workspace
    clip: Clip
    run: Run
    truth: Run
    matching: Matching
    inputs: str
    frames: tuple[int, int]
    """The scored frames, up to but excluding the second."""
    subject: str = PEOPLE
    """Or one of `protocol.CLASSES`, scored by itself."""

    @cached_property
    def key(self) -> str:
        """Changes whenever the score could."""
        return f"{self.inputs}-{self.matching}-{self.subject}-{self.frames[0]}-{self.frames[1]}"

    @property
    def is_partial(self) -> bool:
        return self.frames != (0, self.clip.frame_count)

    @property
    def is_ready(self) -> bool:
        return self._path(_SUMMARY).exists()

    def prepare(self) -> None:
        self._made(_SUMMARY)

    @cached_property
    def stored(self) -> Stored:
        """Tallies of people, of each class and of each cell, with notes; or the `problem` that prevents scoring."""
        return _read_summary(self._made(_SUMMARY))

    @property
    def tally(self) -> Tally:
        return self.stored.tally

    @property
    def summary(self) -> dict[str, float]:
        return self.tally.summary()

    @property
    def notes(self) -> list[str]:
        """What a reader of the score should know, in sentences."""
        start, stop = (clock(frame / self.clip.fps) for frame in self.frames)
        partial = [f"Only {start} to {stop} was run, so only that is scored."] if self.is_partial else []
        guess = f"Nobody has given the frame rate, so what counts as fast takes it to be {self.clip.fps:g} a second."
        assumed = [guess] if self.clip.fps_assumed else []
        return [*partial, *assumed, *self.run.notes, *self.stored.notes]

    def errors(self) -> pl.DataFrame:
        """`errors.error_rows`: a row for each miss, false box and switch."""
        return pl.read_parquet(self.errors_file(), glob=False)

    def errors_file(self) -> Path:
        return self._made(_ERRORS)

    def matches(self) -> pl.LazyFrame:
        """The match table's boxes, outcomes, partners and attributes."""
        return pl.scan_parquet(self._made(_MATCHES), glob=False)

    def outcomes(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """`errors.drawn_outcomes` of the true boxes and of the predicted ones."""
        return _outcomes(self._made(_MATCHES))

    def compared(self) -> Comparison:
        return comparison(*self._sides(), Matching.IOU, self.truth.labels_referees)

    def _sides(self) -> tuple[Tracks, Tracks]:
        truth, prediction = (load_tracks(self.workspace, run) for run in (self.truth, self.run))
        for run, tracks in ((self.truth, truth), (self.run, prediction)):
            if len(tracks) and not tracks.has_boxes:
                raise TouchlineError(f"{run.name} has positions on the pitch but no boxes, and scores compare boxes.")
        boxed = pl.col("left").is_not_null()
        return truth.between(*self.frames).where(boxed), prediction.between(*self.frames).where(boxed)

    def _path(self, name: str) -> Path:
        return self.workspace.cache(self.run.id).joinpath("scores", f"{self.key}-{name}")

    def _made(self, name: str) -> Path:
        if not (path := self._path(name)).exists():
            try:
                summary = self._score()
            except TouchlineError as error:
                summary = _Summary(problem=str(error))
            with atomic_path(self._path(_SUMMARY)) as partial:
                partial.write_text(summary.model_dump_json(), encoding="utf-8")
            for earlier in path.parent.glob("[!.]*"):
                if not earlier.name.startswith(self.inputs):
                    remove(earlier)
        return path

    def _score(self) -> _Summary:
        given = *self._sides(), self.matching, self.truth.labels_referees
        evaluation = score_people(*given) if self.subject == PEOPLE else score_class(*given, self.subject)
        table = with_attributes(evaluation.scored.table, (self.clip.width, self.clip.height), self.clip.fps)
        drawn = drawn_outcomes(table, self.clip.fps)
        shown = table.select("frame", "track", "true", "outcome", "partner", "similarity", *BOX, *BOX_BREAKDOWNS, drawn)
        for name, rows in ((_ERRORS, error_rows(table, self.clip.fps)), (_MATCHES, shown)):
            with atomic_path(self._path(name)) as partial:
                rows.write_parquet(partial, compression="lz4")
        misfit, centre_advice = evaluation.advice() if self.subject == PEOPLE else (None, None)
        return _Summary(
            total=evaluation.scored.tally.values.tolist(),
            classes={name: tally.values.tolist() for name, tally in evaluation.classes.items()},
            cells={by: _cells(evaluation.scored, table[by]) for by in BOX_BREAKDOWNS},
            notes=evaluation.notes,
            misfit=misfit,
            centre_advice=centre_advice,
            referees_left_out=evaluation.referees_left_out,
        )


def score_run(workspace: Workspace, run: Run, matching: Matching | str = Matching.IOU) -> RunScore:
    """Score a run now, or say why it cannot be scored."""
    clip = workspace.clip(run.clip)
    if (truth := workspace.truth(clip.id)) is None:
        raise TouchlineError(f"{clip.name} has no ground truth to score against. Attach its labels in the Library.")
    (score,) = run_scores(workspace, [(clip, run, truth)], Matching(matching))
    if score.stored.problem:
        raise TouchlineError(f"{run.name} on {clip.name} cannot be scored. {score.stored.problem}")
    return score


def run_scores(
    workspace: Workspace, compared: Iterable[tuple[Clip, Run, Run]], matching: Matching, subject: str = PEOPLE
) -> list[RunScore]:
    """For each clip, run and ground truth, on the frames that both have. Nothing is scored yet."""
    revision, scores = revisions(workspace), []
    for clip, run, truth in compared:
        inputs = _VERSION, revision(run, clip), revision(truth, clip), clip.width, clip.height, clip.fps
        stop = min(stop for stop in (run.stop, truth.stop, clip.frame_count) if stop is not None)
        frames = max(run.start, truth.start), stop
        scores.append(RunScore(workspace, clip, run, truth, matching, digest(*inputs), frames, subject))
    return scores


def cell_of(column: pl.Expr) -> pl.Expr:
    """The name of the cell that each box of a breakdown's column falls in."""
    return column.cast(pl.String).fill_null(UNKNOWN)


def _cells(scored: Scored, column: pl.Series) -> dict[str, list[float]]:
    values = column.unique()
    names = values.to_frame().select(cell_of(pl.first())).to_series()
    if len(values) == 1:
        return {names[0]: scored.tally.values.tolist()}
    masks = (column.eq_missing(value).to_numpy() for value in values)
    return {name: scored.tally_of(mask).values.tolist() for name, mask in zip(names, masks, strict=True)}


@lru_cache(maxsize=8192)
def _read_summary(path: Path) -> Stored:
    def tallies(values: dict[str, list[float]]) -> dict[str, Tally]:
        return {name: Tally(np.array(each)) for name, each in values.items()}

    read = _Summary.model_validate_json(path.read_bytes())
    return Stored(
        read.problem,
        Tally(np.array(read.total)) if read.total else Tally(),
        tallies(read.classes),
        {by: tallies(cells) for by, cells in read.cells.items()},
        read.notes,
        read.misfit,
        read.centre_advice,
        read.referees_left_out,
    )


@lru_cache(maxsize=4)
def _outcomes(path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = pl.scan_parquet(path, glob=False).select("frame", "track", "true", outcome="drawn").collect()
    true_boxes = int(rows.drop_in_place("true").sum())
    return rows[:true_boxes], rows[true_boxes:]
