"""Scoring files and folders as they are: paired by sequence, put on one clock, and combined."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import polars as pl

from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.motchallenge import COUNTS_FROM_ZERO
from touchline.core.formats.result_sets import ResultSet, listed, pair_results
from touchline.core.formats.sequence_info import read_sequence_info
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import ball_note, read_tracks, read_truth, with_ball
from touchline.core.metrics.mot.advice import overlap
from touchline.core.metrics.mot.match import GROUND_TRUTH, keeping
from touchline.core.metrics.mot.pairs import Matching
from touchline.core.metrics.mot.protocol import score_people
from touchline.core.metrics.mot.tally import Tally

_BOXES_FOR_EVIDENCE = 500


@dataclass(frozen=True)
class Reading:
    """How to read a set of results."""

    ball_id: int | None = None
    frames: tuple[int, int] | None = None
    """The first and last frame to score, in the ground truth's own numbers."""
    offset: int | None = None
    """Added to the prediction's frame numbers to give the ground truth's. By default their first frames coincide."""
    missing: Literal["error", "zero", "skip"] = "error"
    """What becomes of a labelled sequence that has no prediction."""


@dataclass(frozen=True, eq=False)
class Aligned:
    name: str
    truth: Tracks
    prediction: Tracks
    paths: tuple[Path, Path]
    labels_referees: bool
    offset: int


@dataclass
class Notes:
    """Remarks, each with the sequences that it is about, so that one which applies to many is said once."""

    about: dict[str, list[str]] = field(default_factory=dict)

    def add(self, sequence: str, *remarks: str | None) -> None:
        for remark in filter(None, remarks):
            self.about.setdefault(remark, []).append(sequence)

    def lines(self) -> list[str]:
        return [f"{listed(names, 3)}: {remark}" for remark, names in self.about.items()]


@dataclass(frozen=True, eq=False)
class SetScores:
    sequences: dict[str, Tally]
    classes: dict[str, Tally]
    referees_left_out: int
    missing: list[str]
    notes: list[str]
    suggests_centre: bool

    @property
    def combined(self) -> Tally:
        return Tally.combined(self.sequences.values())


def score_files(
    truth: Path,
    prediction: Path,
    matching: Matching | str = Matching.IOU,
    reading: Reading | None = None,
    progress: Progress = silent,
) -> SetScores:
    """What `touchline score mot` prints."""
    results, notes = pair_results(truth, prediction), Notes()
    sequences: dict[str, Tally] = {}
    classes: dict[str, Tally] = {}
    referees, suggests_centre = 0, False
    for each in aligned(results, prediction, reading or Reading(), notes, progress):
        try:
            evaluation = score_people(each.truth, each.prediction, matching, each.labels_referees)
        except TouchlineError as error:
            culprit = each.paths[0] if str(error).startswith(GROUND_TRUTH) else each.paths[1]
            raise InputError(culprit, f"{str(error)[0].lower()}{str(error)[1:]}") from error
        misfit, centre = evaluation.advice(each.offset)
        notes.add(each.name, *evaluation.notes, misfit, centre)
        sequences[each.name] = evaluation.scored.tally
        classes |= {
            name: Tally.combined([classes.get(name, Tally()), part]) for name, part in evaluation.classes.items()
        }
        referees += evaluation.referees_left_out
        suggests_centre |= centre is not None
    return SetScores(sequences, classes, referees, results.missing + results.unasked, notes.lines(), suggests_centre)


def aligned(results: ResultSet, folder: Path, reading: Reading, notes: Notes, progress: Progress) -> Iterator[Aligned]:
    """Read one sequence at a time, with the prediction on the frames of its ground truth."""
    if results.missing and reading.missing == "error":
        raise InputError(
            folder,
            f"there is no prediction for {listed(results.missing)}. Add it, or pass --missing zero to count it as "
            "all missed, or --missing skip to leave it out.",
        )
    for name in results.unlabelled:
        notes.add(name, "There is no ground truth of this name, so the prediction is not scored.")
    for name in results.unasked:
        notes.add(name, f"Only {folder.name} was given as a prediction, so this sequence is left out.")
    for place, (name, (truth_path, path)) in enumerate(results.pairs.items()):
        progress(place / len(results.pairs), name)
        if path is None:
            outcome = "the sequence is left out" if reading.missing == "skip" else "every true box counts as missed"
            notes.add(name, f"There is no prediction, so {outcome}.")
            if reading.missing == "skip":
                continue
        truth = _truth(truth_path, reading)
        prediction = _with_boxes(read_tracks(path), path) if path else TrackFile(Tracks.empty())
        # How frames are counted is said below, and only where the two differ.
        about_files = dict.fromkeys(note for note in (*truth.notes, *prediction.notes) if note != COUNTS_FROM_ZERO)
        notes.add(name, *about_files, ball_note(truth.tracks))
        if path and not len(prediction.tracks):
            notes.add(name, "The prediction is empty, so every true box counts as missed.")
        offset = first_frame_offset(truth, prediction) if reading.offset is None else reading.offset
        if offset and reading.offset is None and len(prediction.tracks):
            notes.add(
                name,
                f"The prediction counts frames from {truth.first_frame - offset} and the ground truth from "
                f"{truth.first_frame}, so they are aligned with an offset of {offset}.",
            )
        moved = _shifted(prediction.tracks, prediction.first_frame + offset - truth.first_frame)
        first, last = reading.frames or (0, 2**31)
        labels, kept = (
            _within(side, max(0, first - truth.first_frame), last - truth.first_frame) for side in (truth.tracks, moved)
        )
        if len(moved) and not len(kept):
            cause = "none of its frames is among those scored. If it starts at the first of them, pass --offset "
            raise InputError(path or folder, f"{cause}{max(first, truth.first_frame) - prediction.first_frame}.")
        if len(kept) < len(moved):
            notes.add(name, f"{len(moved) - len(kept):,} predicted boxes outside the scored frames are left out.")
        if not len(labels):
            raise InputError(
                truth_path, f"the ground truth has no boxes{f' in frames {first} to {last}' if reading.frames else ''}."
            )
        _check_length(truth_path, {truth_path: labels, path or folder: kept})
        yield Aligned(name, labels, kept, (truth_path, path or folder), truth.labels_referees, offset)


def first_frame_offset(truth: TrackFile, prediction: TrackFile) -> int:
    """What to add to the prediction's frame numbers so that its first frame is the ground truth's first.

    A file that counts from 0 shows it by a frame 0, unless the tracker found nobody there. Then it shows by ending
    one frame early and lying better one frame later.
    """
    offset = truth.first_frame - prediction.first_frame
    ends_early = prediction.tracks.frame_count == truth.tracks.frame_count - 1
    if prediction.first_frame == 1 and ends_early and len(prediction.tracks) >= _BOXES_FOR_EVIDENCE:
        later = _shifted(prediction.tracks, 1)
        # Both are judged on the frames that both cover.
        shared = truth.tracks.between(later.table["frame"][0], prediction.tracks.frame_count)
        return offset + bool(overlap(shared, later) > 1.002 * overlap(shared, prediction.tracks))
    return offset


def _truth(path: Path, reading: Reading) -> TrackFile:
    truth = _with_boxes(read_truth(path, frames=reading.frames), path)
    if (ball_id := reading.ball_id) is None:
        return truth
    if not (truth.tracks.table["track"] == ball_id).any():
        raise InputError(path, f"the ground truth has no ID {ball_id} to take for the ball.")
    return replace(truth, tracks=with_ball(truth.tracks, ball_id))


def _with_boxes(file: TrackFile, path: Path) -> TrackFile:
    if len(file.tracks) and not file.tracks.has_boxes:
        raise InputError(path, "this file has positions on the pitch but no boxes, and these scores compare boxes.")
    return replace(file, tracks=keeping(file.tracks, file.tracks.table["left"].is_not_null()))


def _shifted(tracks: Tracks, frames: int) -> Tracks:
    return Tracks(tracks.table.with_columns(pl.col("frame") + frames)) if frames else tracks


def _within(tracks: Tracks, first: int, last: int) -> Tracks:
    frames = tracks.table["frame"].to_numpy()
    return keeping(tracks, pl.Series((frames >= first) & (frames <= last)))


def _check_length(truth_path: Path, files: dict[Path, Tracks]) -> None:
    info = truth_path.absolute().parent.parent / "seqinfo.ini"
    length = read_sequence_info(info).frame_count if truth_path.name == "gt.txt" and info.is_file() else None
    for path, tracks in files.items():
        if length and tracks.frame_count > length:
            raise InputError(
                path,
                f"there are boxes up to frame {tracks.frame_count:,}, but {info.parent.name} has {length:,} frames. "
                f"Check that the file is of this clip and frame rate, or pass --frames 1:{length}.",
            )
