"""Files of positions as plays to forecast, score or train on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.clip import Period
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.remarks import Remark, warn
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.forecasting.windows import Play
from touchline.core.formats import layouts
from touchline.core.formats.databallpy import is_databallpy
from touchline.core.formats.frame_rate import frame_rate, unused_rate_note
from touchline.core.formats.naming import recognise
from touchline.core.formats.sportslabkit import is_sportslabkit
from touchline.core.formats.teamtrack_trajectory import read_trajectories
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import read_tracks


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    play: Play
    moments: np.ndarray
    """The presents that the benchmark scores."""
    first_frame: int
    """What the file calls frame 0."""


def find_sources(path: Path) -> list[layouts.Sequence]:
    """Pitch CSVs, TeamTrack's trajectory windows, providers' files, and Parquet from `touchline track`."""
    tables = sorted(path.glob("*.parquet")) if path.is_dir() and not is_databallpy(path) else []
    own = [layouts.Sequence(file.stem, file, recognise(file), labels=file) for file in tables]
    found = [each for each in layouts.find_sequences(path) if each.labels or each.windows or each.provider]
    if own:
        # Beside Parquet there may be its footage, its boxes, and its positions again in another format.
        names = {each.name for each in own}
        others = (each for each in found if each.name not in names and not each.footage)
        found = own + [each for each in others if each.labels is None or is_sportslabkit(each.labels)]
    if not found:
        raise InputError(path, "found no positions here. Track and calibrate a video first, and write it as .parquet.")
    return found


def read_sources(
    sequences: Sequence[layouts.Sequence],
    sport: Sport | None = None,
    fps: float | None = None,
    joined: bool = False,
    remark: Remark = warn,
) -> Iterator[Source]:
    """`sport` goes before what the files say, and `fps` after. `joined` puts trajectory windows back together."""
    for sequence in sequences:
        known = sport or sequence.naming.sport
        pitch = Pitch.standard(known) if known else None
        if sequence.windows and not joined:
            yield _source(sequence, _end_to_end(sequence), None, fps, remark)
        else:
            yield _source(sequence, sequence.tracks(partial(read_tracks, pitch=pitch)), pitch, fps, remark)


def training_plays(
    path: Path, skip: Sequence[str], sport: Sport | None, fps: float | None, remark: Remark = warn
) -> list[tuple[str, Play]]:
    """One sport's clips by name. Of a dataset with splits only `train`, so that the rest can judge the model."""
    found = find_sources(path)
    if unknown := set(skip) - {sequence.name for sequence in found}:
        raise InputError(path, f"it has no clip called {min(unknown)} to skip.")
    found = [sequence for sequence in found if sequence.naming.split == "train"] or found
    wanted = [each for each in found if each.name not in skip and (not sport or each.naming.sport in (sport, None))]
    sources = read_sources(wanted, sport, fps, joined=True, remark=remark)
    plays = [(source.name, source.play) for source in sources if sport in (None, source.play.pitch.sport)]
    if len(sports := sorted({play.pitch.sport for _, play in plays})) != 1:
        cause = (
            f"it holds {' and '.join(sports)}. Choose one with --sport." if sports else "no clip is left to train on."
        )
        raise InputError(path, cause)
    return plays


def _source(
    sequence: layouts.Sequence, file: TrackFile, pitch: Pitch | None, fps: float | None, remark: Remark
) -> Source:
    path = sequence.labels or sequence.path
    if not file.tracks.has_positions:
        raise InputError(path, "it holds no positions in metres. Track with --keypoints and write a .parquet file.")
    play = Play.of(file.tracks, frame_rate(path, file, fps), file.pitch or pitch or Pitch.standard(Sport.SOCCER))
    for note in filter(None, [*file.notes, unused_rate_note(path, play.fps, fps)]):
        remark(note)
    return Source(sequence.name, play, play.moments(file.periods), file.first_frame)


def _end_to_end(sequence: layouts.Sequence) -> TrackFile:
    """Each trajectory file is scored as it stands, whatever its neighbours hold. On one timeline they share batches."""
    files = [read_trajectories([path]) for path in sequence.windows]
    for path, file in zip(sequence.windows, files, strict=True):
        if file.pitch != files[0].pitch:
            raise InputError(path, f"it has another number of players than {sequence.windows[0].name}.")
    starts = np.cumsum([0, *(file.tracks.frame_count for file in files)]).tolist()
    shifted = (
        file.tracks.table.with_columns(pl.col("frame") + start) for file, start in zip(files, starts, strict=False)
    )
    periods = tuple(Period(name="", start=start, stop=stop) for start, stop in pairwise(starts))
    return replace(files[0], tracks=Tracks.of(pl.concat(shifted)), periods=periods)
