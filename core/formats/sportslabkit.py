"""SportsLabKit's CSV: a row for each frame, and under three header rows a group of columns for each object."""

from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES, MAX_ROWS
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Sport
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.delimited import Numbers, column_key, read_numbers
from touchline.core.formats.text import first_lines
from touchline.core.formats.track_file import TrackFile, likely_pitch

_BOX_ATTRIBUTES = ("bb_left", "bb_top", "bb_width", "bb_height")
_BALL_TEAMS = ("ball", "3")
_REFEREE_TEAM, _UNKNOWN_TEAM = "referee", "unknown"

Group = tuple[str, str]


def is_sportslabkit(path: Path) -> bool:
    """Told by the row of attribute names, which repeats them for every object."""
    rows = [column_key(line) for line in first_lines(path)]
    return any(
        row.startswith("attributes") or row.count("bb_left") > 1 or "x_y_x_y" in row or "lon_lat" in row for row in rows
    )


def read_sportslabkit(path: Path, pitch: Pitch | None = None) -> TrackFile:
    """Read boxes, or positions measured from a corner of `pitch` (by default the likeliest).

    Tracks are numbered in column order.
    """
    if any("lat_lon" in column_key(line) for line in first_lines(path)):
        raise InputError(path, "this file holds latitudes and longitudes. Convert them to x and y on the pitch first.")
    numbers = read_numbers(path, numeric_header=True)
    groups = _groups(numbers)
    frames = numbers.values[:, 0]
    numbers.refuse(~((frames >= 0) & (frames <= MAX_FRAMES)), f"the frame must be from 0 to {MAX_FRAMES:,}.")
    numbers.refuse(frames % 1 != 0, "the frame must be a whole number.")
    numbers.refuse(~pl.Series(frames).is_first_distinct().to_numpy(), "this frame appears twice.")
    first_frame = min(1, int(frames.min()))
    teams = list(dict.fromkeys(team for team, _ in groups if team not in (*_BALL_TEAMS, _REFEREE_TEAM, _UNKNOWN_TEAM)))
    if len(teams) > 2:
        raise InputError(path, f"expected two teams and a ball, but the TeamID row has {', '.join(teams[:6])}.")
    numbering = {team: int(team) if set(teams) <= {"0", "1"} else place for place, team in enumerate(teams)}
    centred_on = pitch or Pitch.standard(Sport.SOCCER)
    parts = []
    for track, ((team, player), columns) in enumerate(groups.items()):
        kind = Kind.BALL if team in _BALL_TEAMS else Kind.REFEREE if team == _REFEREE_TEAM else Kind.PLAYER
        part = _measurements(numbers, columns, f"team {team}, player {player}", centred_on)
        part = part.with_columns(
            frame=frames - first_frame, track=track, kind=pl.lit(kind.value), team=numbering.get(team)
        )
        parts.append(Tracks.of(part.filter("present")))
    referees = any(team == _REFEREE_TEAM for team, _ in groups)
    tracks = Tracks.concat(parts)
    file = TrackFile(tracks, first_frame, labels_referees=referees, pitch=centred_on, from_corner=tracks.has_positions)
    return file.on(pitch or likely_pitch(tracks, centred_on, players=sum(team in teams for team, _ in groups)))


def sportslabkit_text(tracks: Tracks, pitch: Pitch | None = None) -> str:
    """Positions from a corner of `pitch` if it is given, else boxes. Frames count from 1."""
    if pitch:
        attributes = {"x": pl.col("x") + pitch.length / 2, "y": pl.col("y") + pitch.width / 2}
    else:
        attributes = dict(zip(_BOX_ATTRIBUTES, map(pl.col, BOX), strict=True))
    team = pl.col("team").cast(pl.String).fill_null(_UNKNOWN_TEAM)
    team = (
        pl.when(kind=Kind.BALL.value)
        .then(pl.lit("BALL"))
        .when(kind=Kind.REFEREE.value)
        .then(pl.lit("REFEREE"))
        .otherwise(team)
    )
    rows = tracks.table.select(pl.col("frame") + 1, "track", team=team, **attributes).drop_nulls()
    objects = rows.partition_by("track", as_dict=True)
    wide = rows.select("frame").unique().sort("frame")
    if len(objects) * len(wide) > 2 * MAX_ROWS:
        raise InputError("SportsLabKit CSV", f"{len(objects):,} tracks are too many for a column each. Use Parquet.")
    header = [["TeamID"], ["PlayerID"], ["Attributes"], ["frame"]]
    for (track,), own in sorted(objects.items()):
        named = own.select("frame", pl.col(attributes).name.suffix(f" {track}"))
        wide = wide.join(named, on="frame", how="left", maintain_order="left")
        for attribute in attributes:
            for row, cell in zip(header, (own["team"][0], str(track), attribute, ""), strict=True):
                row.append(cell)
    return "".join(",".join(row) + "\n" for row in header) + wide.write_csv(include_header=False, float_precision=2)


def _groups(numbers: Numbers) -> dict[Group, dict[str, int]]:
    """For each team and player, the column of each attribute."""
    header = [[column_key(cell.removesuffix(".0")) for cell in row] for row in numbers.header]
    found = next((n for n, row in enumerate(header) if n >= 2 and {"bb_left", "x"} & set(row)), None)
    if found is None:
        raise InputError(numbers.path, "expected three header rows: TeamID, PlayerID and Attributes.", 1)
    if not len(numbers.values):
        raise InputError(numbers.path, "there are no rows of numbers under the header.")
    groups: dict[Group, dict[str, int]] = {}
    for column, (team, player, attribute) in enumerate(zip(*header[found - 2 : found + 1], strict=False)):
        if column and attribute:
            if not team or not player or attribute in groups.setdefault((team, player), {}):
                raise InputError(numbers.path, f"column {column + 1} needs a TeamID and PlayerID of its own.")
            groups[team, player][attribute] = column
    named = max((column for columns in groups.values() for column in columns.values()), default=0) + 1
    if named > numbers.values.shape[1] or named == 1:
        cause = f"this row has {numbers.values.shape[1]} cells, but the header has {named}."
        raise InputError(numbers.path, cause, int(numbers.lines[0]))
    numbers.refuse(np.isfinite(numbers.values[:, named:]).sum(axis=1) > 0, "this row has more cells than the header.")
    return groups


def _measurements(numbers: Numbers, columns: dict[str, int], who: str, pitch: Pitch) -> pl.DataFrame:
    wanted = _BOX_ATTRIBUTES if "bb_left" in columns else ("x", "y")
    if absent := [name for name in wanted if name not in columns]:
        raise InputError(numbers.path, f"{who} has no column {absent[0]}.")
    values = numbers.values[:, [columns[name] for name in wanted]]
    present = np.isfinite(values).all(axis=1) & values.any(axis=1)
    if wanted == _BOX_ATTRIBUTES:
        numbers.refuse(values[:, 2:].min(axis=1) < 0, f"{who} has a box of negative size.")
        table = pl.DataFrame(values, schema=BOX, orient="row")
    else:
        table = pl.DataFrame(values - (pitch.length / 2, pitch.width / 2), schema=("x", "y"), orient="row")
    scores = numbers.values[:, columns["conf"]] if "conf" in columns else None
    return table.with_columns(present=present, score=scores)
