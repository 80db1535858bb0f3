"""A game as DataBallPy saves it: a folder with one wide table of positions, the squads and the metadata."""

import re
from pathlib import Path

import polars as pl

from touchline.core.domain.clip import Player
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_COLUMNS, MAX_FRAMES, MAX_ROWS, check_limit
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.json_file import read_json
from touchline.core.formats.kloppy_tracks import BALL_TRACK
from touchline.core.formats.placeholders import without_placeholders
from touchline.core.formats.track_file import TrackFile

TRACKING = "tracking_data.parquet"
_SIDES = ("home", "away")
_ROLES = dict(zip(("goalkeeper", "defender", "midfielder", "forward"), Role, strict=True))


def is_databallpy(folder: Path) -> bool:
    return (folder / TRACKING).is_file() and (folder / "metadata.json").is_file()


def saved_files(folder: Path) -> list[Path]:
    return [folder / name for name in (TRACKING, "metadata.json", *(f"{side}_players.parquet" for side in _SIDES))]


def read_databallpy(folder: Path) -> TrackFile:
    """Rows are frames. Its y points up the page, so it is turned over. `ball_status` is not read."""
    metadata = read_json(folder / "metadata.json")
    try:
        length, width = metadata["pitch_dimensions"]
        pitch, fps = Pitch(sport=Sport.SOCCER, length=length, width=width), float(metadata["tracking_data_frame_rate"])
        if not 1 <= fps <= 1000:
            raise ValueError("an impossible frame rate")
        wide = _positions(folder / TRACKING)
        parts = [
            _track(wide, "ball", BALL_TRACK, Kind.BALL, None).with_columns(z=wide.get_column("ball_z", default=None))
        ]
        roster: dict[int, Player] = {}
        for team, side in enumerate(_SIDES):
            squad = pl.read_parquet(folder / f"{side}_players.parquet", n_rows=MAX_COLUMNS, glob=False)
            for number, name, position in squad.select("shirt_num", "full_name", "position").rows():
                if f"{side}_{number}_x" in wide.columns:
                    role, track = _ROLES.get(position), len(roster) + 1
                    roster[track] = Player(name=re.sub(rf"^{side}_\d+$", "", name or ""), number=number, role=role)
                    kind = Kind.GOALKEEPER if role is Role.GOALKEEPER else Kind.PLAYER
                    parts.append(_track(wide, f"{side}_{number}", track, kind, team))
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(folder, f"this is not a game as DataBallPy saves it ({error!s:.120}).") from error
    tracks = without_placeholders(Tracks.of(pl.concat(parts, how="diagonal_relaxed")), pitch)
    playing = {track: roster[track] for track in tracks.ids() if track in roster}
    return TrackFile(tracks, 0, False, playing, fps, pitch)


def _positions(path: Path) -> pl.DataFrame:
    """Its size is checked from the file's metadata first."""
    scan = pl.scan_parquet(path, glob=False).select(pl.col("^(ball|home_[0-9]+|away_[0-9]+)_[xyz]$"))
    frames, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
    check_limit(path, frames, MAX_FRAMES, "frames")
    check_limit(path, columns, MAX_COLUMNS, "columns")
    check_limit(path, frames * (columns // 2), MAX_ROWS, "positions")
    return scan.with_row_index("row").collect()


def _track(wide: pl.DataFrame, prefix: str, track: int, kind: Kind, team: int | None) -> pl.DataFrame:
    x, y = (pl.col(f"{prefix}_{axis}").cast(pl.Float32) for axis in "xy")
    return wide.select(frame="row", track=pl.lit(track), kind=pl.lit(kind.value), team=pl.lit(team, pl.Int8), x=x, y=-y)
