"""The whole `Tracks` table as Parquet, with the frame rate and the pitch in the file's metadata."""

from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES, MAX_PIXELS, MAX_ROWS, MAX_TRACKS, check_limit
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.tracks import BOX, NO_TRACK, SCHEMA, Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.track_file import TrackFile

_KEY = "touchline"


class _Metadata(BaseModel):
    fps: float | None = Field(None, gt=0, allow_inf_nan=False)
    pitch: Pitch | None = None


def write_parquet(path: Path, tracks: Tracks, fps: float | None, pitch: Pitch) -> None:
    with atomic_path(path) as partial:
        tracks.table.write_parquet(partial, metadata={_KEY: _Metadata(fps=fps, pitch=pitch).model_dump_json()})


def read_parquet(path: Path) -> TrackFile:
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    try:
        scan = pl.scan_parquet(path, glob=False)
        columns = [name for name in scan.collect_schema() if name in SCHEMA]
        if absent := {"frame", "track"} - set(columns):
            raise InputError(path, f"the table has no column {min(absent)!r}.")
        _check_size(path, scan)
        tracks = Tracks.of(scan.select(columns).collect())
        with path.open("rb") as stream:
            metadata = _Metadata.model_validate_json(pl.read_parquet_metadata(stream).get(_KEY, "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValidationError) as error:
        raise InputError(path, f"this is not a Parquet table of tracks ({str(error).splitlines()[0]}).") from error
    if len(tracks.where(pl.col("frame").is_between(0, MAX_FRAMES), pl.col("track") >= NO_TRACK)) < len(tracks):
        raise InputError(path, f"every row needs a frame from 0 to {MAX_FRAMES:,} and a track of -1 or more.")
    if len(tracks.where(~pl.col("team").is_in([0, 1]))):
        raise InputError(path, "a team must be 0, 1 or empty.")
    if len(tracks.where(pl.any_horizontal(pl.col(BOX).abs() > MAX_PIXELS, pl.col("width", "height") < 0))):
        raise InputError(path, f"a box cannot have a negative width or height, or reach past {MAX_PIXELS:,} pixels.")
    repeated = tracks.table.filter(pl.struct("frame", "track").is_duplicated(), pl.col("track") != NO_TRACK)
    if len(repeated):
        raise InputError(path, f"track {repeated['track'][0]} appears twice in frame {repeated['frame'][0]}.")
    return TrackFile(tracks, 0, fps=metadata.fps, pitch=metadata.pitch)


def _check_size(path: Path, scan: pl.LazyFrame) -> None:
    """Before the table is loaded: the rows from the file's metadata, and the rest from two of its columns."""
    check_limit(path, scan.select(pl.len()).collect().item(), MAX_ROWS, "rows")
    extent = scan.select(pl.col("frame").cast(pl.Int64).max(), pl.col("track").n_unique())
    last_frame, ids = extent.collect(engine="streaming").row(0)
    check_limit(path, last_frame or 0, MAX_FRAMES, "frames")
    check_limit(path, ids, MAX_TRACKS, "IDs")
