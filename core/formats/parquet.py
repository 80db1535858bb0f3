"""The whole `Tracks` table as Parquet, with the frame rate and the pitch in the file's metadata."""

from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES, MAX_ROWS
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.tracks import NO_TRACK, Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.track_file import TrackFile

_KEY = "touchline"


class _Metadata(BaseModel):
    fps: float | None = Field(None, gt=0)
    pitch: Pitch | None = None


def write_parquet(path: Path, tracks: Tracks, fps: float, pitch: Pitch) -> None:
    with atomic_path(path) as partial:
        tracks.table.write_parquet(partial, metadata={_KEY: _Metadata(fps=fps, pitch=pitch).model_dump_json()})


def read_parquet(path: Path) -> TrackFile:
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    try:
        scan = pl.scan_parquet(path, glob=False)
        if absent := {"frame", "track"} - set(scan.collect_schema()):
            raise InputError(path, f"the table has no column {min(absent)!r}.")
        if scan.select(pl.len()).collect().item() > MAX_ROWS:
            raise InputError(path, f"the table has more than {MAX_ROWS:,} rows, which is the limit.")
        tracks = Tracks.of(scan.collect())
        with path.open("rb") as stream:
            metadata = _Metadata.model_validate_json(pl.read_parquet_metadata(stream).get(_KEY, "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValidationError) as error:
        raise InputError(path, f"this is not a Parquet table of tracks ({str(error).splitlines()[0]}).") from error
    if len(tracks.where(pl.col("frame").is_between(0, MAX_FRAMES), pl.col("track") >= NO_TRACK)) < len(tracks):
        raise InputError(path, f"every row needs a frame from 0 to {MAX_FRAMES:,} and a track of -1 or more.")
    if len(tracks.where(~pl.col("team").is_in([0, 1]))):
        raise InputError(path, "a team must be 0, 1 or empty.")
    repeated = tracks.table.filter(pl.struct("frame", "track").is_duplicated(), pl.col("track") != NO_TRACK)
    if len(repeated):
        raise InputError(path, f"track {repeated['track'][0]} appears twice in frame {repeated['frame'][0]}.")
    return TrackFile(tracks, 0, fps=metadata.fps, pitch=metadata.pitch)
