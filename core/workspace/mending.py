"""Mending a run: the queue of doubts to review, making an edit, and turning the result into ground truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import polars as pl

from touchline.core.domain.clip import TRUTH_NAME, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.base import Doubt
from touchline.core.tracking.corrections import CLEAR_SECONDS, Edit, Mender
from touchline.core.workspace.edits import Step, add_step, history, mended_tracks
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import load_doubts
from touchline.core.workspace.views import anchored_tracks, load_tracks, revision

_LISTED = 20


@dataclass(frozen=True)
class Queue:
    next: dict[int, Doubt]
    """The most doubtful of those left, by their place in the tracker's list, with the IDs that the edits gave them.

    A doubt goes once its two people have been merged, or one deleted.
    """
    left: int
    settled: int


def mend(workspace: Workspace, run: Run, make: Callable[[Mender], Edit], doubt: int | None = None) -> Edit:
    """Keep the edit that `make` gives, as in `lambda tracks: tracks.swap(3, 7, frame)`. IDs are the current ones."""
    edit = make(_mender(workspace, run))
    add_step(workspace, run, Step(edits=(edit,), doubt=doubt))
    return edit


def review_queue(workspace: Workspace, run: Run) -> Queue:
    return _queue(workspace, run.id, revision(workspace, run))


def sightings(workspace: Workspace, run: Run, track: int, frame: int) -> tuple[Tracks, Tracks]:
    """One row, or none, of a track a little before a frame and one a little after it: to compare its two looks."""
    clear = round(CLEAR_SECONDS * workspace.clip(run.clip).fps)
    own = load_tracks(workspace, run).where(pl.col("track") == track).where(~pl.col("filled"))

    def nearest(side: Tracks, wanted: int) -> Tracks:
        return Tracks(side.table.bottom_k(1, by=(pl.col("frame") - wanted).abs()))

    return nearest(own.between(0, frame), frame - clear), nearest(own.between(frame, own.frame_count), frame + clear)


def as_labels(workspace: Workspace, run: Run) -> Tracks:
    """The mended tracks as ground truth has them: certain, and with no metres that a new calibration would outdate."""
    return mended_tracks(workspace, run).with_columns(score=pl.lit(None), filled=pl.lit(False))


def label_provenance(workspace: Workspace, run: Run) -> dict[str, str]:
    """What ground truth made from the run, as it is now, says of its origin."""
    edits = history(workspace, run).edits
    return {"mended run": run.id, "edits": str(len(edits)), "mends": digest(edits)}


def adopt_as_truth(workspace: Workspace, run: Run) -> Run:
    """Make the mended run the clip's ground truth. Any that it had goes to the trash."""
    labels = as_labels(workspace, run)
    if not len(labels):
        raise TouchlineError("This run has no tracks, so it cannot be ground truth.")
    edits = len(history(workspace, run).edits)
    truth = Run(
        clip=run.clip,
        origin=Origin.TRUTH,
        name=TRUTH_NAME,
        start=run.start,
        stop=run.stop,
        roster=run.roster,
        corner_pitch=run.corner_pitch,
        provenance=label_provenance(workspace, run),
        notes=(f"Made from the run {run.name} (edits: {edits}), so its boxes are that run's and favour it.",),
    )
    return workspace.add_run(truth, labels)


def _mender(workspace: Workspace, run: Run) -> Mender:
    return Mender(anchored_tracks(workspace, run), workspace.clip(run.clip).fps)


@lru_cache(maxsize=8)
def _queue(workspace: Workspace, run_id: str, revision: str) -> Queue:
    run = workspace.run(run_id)
    past = history(workspace, run)
    settled = {step.doubt for step in past.done} - {None}
    waiting = {index: doubt for index, doubt in enumerate(load_doubts(workspace, run)) if index not in settled}
    if not past.edits or not waiting:
        return Queue(dict(islice(waiting.items(), _LISTED)), len(waiting), len(settled))
    stored, mended = Mender(workspace.stored_tracks(run.id), workspace.clip(run.clip).fps), _mender(workspace, run)
    listed, left = {}, len(waiting)
    for index, doubt in waiting.items():
        track, other = (mended.track_at(stored.anchor(one, doubt.frame)) for one in (doubt.track, doubt.other))
        if track is None or other is None or track == other:
            left -= 1
        else:
            listed[index] = replace(doubt, track=track, other=other)
        if len(listed) == _LISTED:
            break
    return Queue(listed, left, len(settled))
