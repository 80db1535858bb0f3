"""SoccerNet-GAR's clips: 16 rows of Parquet with JSON in the cells, or 16 frames in a NumPy file."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.domain.sport import Role
from touchline.core.domain.windows import FRAME_SIDE, NODE_TEAMS, OFFSETS, SAMPLES, TEAM_SIZE, UNKNOWN, Windows
from touchline.core.formats.gar import clip_bytes

FRAMES_SHAPE = (SAMPLES, FRAME_SIDE, FRAME_SIDE, 3)
_TEAM_COLUMNS = ("homePlayers", "awayPlayers")
# The event columns give the label away, so they are never even read.
_READ = ["balls", *_TEAM_COLUMNS]
_FULL_RATE_STEP = 9
_BALL = pl.List(pl.Struct(dict.fromkeys("xyz", pl.Float64)))
_PLAYERS = pl.List(pl.Struct({"jerseyNum": pl.String, "x": pl.Float64, "y": pl.Float64, "positionGroup": pl.String}))
_ROLES = [role.value for role in Role]
_MOST_SHIRTS = 40


def read_positions(root: Path, names: Sequence[str]) -> Windows:
    """A window's roles are kept only if all its players have one in all its rows.

    The benchmark's converter writes roles on event frames alone, and for the acting team, which gives the event away.
    """
    try:
        return _decode(_read_tables(root, names))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if len(names) > 1:  # One at a time, to name the culprit.
            return Windows.concat([read_positions(root, [name]) for name in names])
        cause = f"this is not a Parquet table with the benchmark's JSON in the columns {', '.join(_READ)}."
        raise InputError(root / names[0], cause) from error


def read_frames(root: Path, names: Sequence[str]) -> np.ndarray:
    return np.stack([_read_frames(root, name) for name in names])


def write_positions(path: Path, window: Windows, seconds: float) -> None:
    """One window, with every column of the benchmark's. Those about events are left empty."""
    positions, roles, present = window.positions[0].astype(float).round(3).tolist(), window.roles[0], window.present[0]

    def player(sample: int, node: int) -> dict[str, Any]:
        x, y, _ = positions[sample][node]
        role = None if roles[node] == UNKNOWN else _ROLES[roles[node]]
        return {"jerseyNum": str((node - 1) % TEAM_SIZE + 1), "x": x, "y": y, "positionGroup": role}

    def ball(sample: int) -> dict[str, Any]:
        return {
            axis: None if np.isnan(value) else value for axis, value in zip("xyz", positions[sample][0], strict=True)
        }

    cells = {"balls": [json.dumps([ball(sample)] if present[sample, 0] else []) for sample in range(SAMPLES)]}
    for team, column in enumerate(_TEAM_COLUMNS):
        nodes = (np.flatnonzero(present[sample] & (team == NODE_TEAMS)).tolist() for sample in range(SAMPLES))
        cells[column] = [json.dumps([player(sample, node) for node in seen]) for sample, seen in enumerate(nodes)]
    texts = ("game_event_type", "player_name", "player_id", "team_id", "home_team", "possession_event_type")
    pl.DataFrame(cells).with_columns(
        pl.Series("videoTimeMs", 1000 * (seconds + OFFSETS), pl.Float32),
        *(pl.lit(-1, pl.Int32).alias(name) for name in ("frameNum", "period", "game_event_id", "possession_event_id")),
        *(pl.lit("").alias(name) for name in texts),
        *(pl.lit("null").alias(f"{name}Smoothed") for name in _READ),
    ).write_parquet(path)


def _read_tables(root: Path, names: Sequence[str]) -> pl.DataFrame:
    """One query for all the files, which is several times quicker than one each."""
    full_rate = SAMPLES * _FULL_RATE_STEP
    scans = [pl.scan_parquet(clip_bytes(root, name), n_rows=full_rate + 1).select(_READ) for name in names]
    tables = pl.collect_all(scans)
    for name, table in zip(names, tables, strict=True):
        if len(table) not in (SAMPLES, full_rate):
            raise InputError(root / name, f"a clip has {SAMPLES} rows, or {full_rate} at the full rate.")
    sampled = (table if len(table) == SAMPLES else table[::_FULL_RATE_STEP] for table in tables)
    return pl.concat(sampled, how="vertical_relaxed", rechunk=True).cast(pl.String)


def _decoded(column: str, dtype: pl.DataType) -> pl.Expr:
    """Python writes NaN into JSON, where it is not allowed."""
    return pl.col(column).str.replace_all("NaN", "null", literal=True).replace("", None).str.json_decode(dtype)


def _decode(table: pl.DataFrame) -> Windows:
    count = len(table) // SAMPLES
    decoded = table.select(_decoded("balls", _BALL).list.first(), *(_decoded(name, _PLAYERS) for name in _TEAM_COLUMNS))
    row = pl.int_range(pl.len())
    players = (
        pl.concat(
            decoded.select(window=row // SAMPLES, sample=row % SAMPLES, team=pl.lit(team), player=column)
            for team, column in enumerate(_TEAM_COLUMNS)
        )
        .explode("player", empty_as_null=True)
        .unnest("player")
        .drop_nulls(["x", "y"])
        .with_columns(pl.col("jerseyNum").cast(pl.Int16, strict=False))
        .with_columns(pl.col("jerseyNum").fill_null(1000 + row.over("window", "sample", "team")))
        .with_columns(
            person=(pl.col("team") * 100_000 + pl.col("jerseyNum")).rank("dense").over("window") - 1,
            role=pl.col("positionGroup").cast(pl.Enum(_ROLES), strict=False).to_physical().cast(pl.Int8),
        )
        .with_columns(pl.when(pl.col("role").is_not_null().all().over("window")).then("role").otherwise(UNKNOWN))
        .filter(pl.col("person") < 2 * _MOST_SHIRTS)
    )
    window, sample, person = (players[name].to_numpy() for name in ("window", "sample", "person"))
    shirts = int(person.max(initial=0)) + 1
    people = np.full((count, SAMPLES, shirts, 2), np.nan, np.float32)
    people[window, sample, person] = players.select("x", "y").to_numpy()
    teams, roles = np.full((2, count, shirts), UNKNOWN, np.int8)
    teams[window, person], roles[window, person] = players["team"].to_numpy(), players["role"].to_numpy()
    ball = decoded["balls"].struct.unnest().to_numpy().reshape(count, SAMPLES, 3)
    return Windows.seated(ball, people, teams, roles)


def _read_frames(root: Path, name: str) -> np.ndarray:
    content = clip_bytes(root, name)
    stream, expected = io.BytesIO(content), f"expected a NumPy array of uint8 with the shape {FRAMES_SHAPE}"
    try:
        # The header is checked before anything is allocated or unpickled.
        version = np.lib.format.read_magic(stream)
        header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(stream)
        if shape != FRAMES_SHAPE or dtype != np.uint8:
            raise InputError(root / name, f"{expected}, but found {dtype} with the shape {shape}.")
        return np.load(io.BytesIO(content))
    except (ValueError, EOFError, SyntaxError) as error:
        raise InputError(root / name, f"{expected}.") from error
