"""Tracking data from Metrica, Second Spectrum, SkillCorner, Sportec and Tracab, through kloppy."""

import re
import warnings
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.clip import Period, Player
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.text import first_lines
from touchline.core.formats.track_file import TrackFile

BALL_TRACK = 0
_SUFFIXES = (".csv", ".txt", ".xml", ".json", ".jsonl", ".dat")
# For each provider, what the start of its data file holds, and what the start of the file that goes with it holds.
_SIGNATURES = {
    "Metrica": (r"\A,,,Home,", r"\A,,,Away,"),
    "Metrica EPTS": (r"\A\d+:[^:\n]*;[^:\n]*:[^:;\n]*\n", "FIFADataTransferFormatEPTS"),
    "Second Spectrum": (r'"frameIdx"', r'fPitchXSizeMeters|"pitchLength"'),
    "SkillCorner": (r'"ball_data"|"trackable_object".*"x"', r'"home_team_score"'),
    "Sportec": (r"<Positions\b", r"<MatchInformation\b"),
    "Tracab": (r'\A\d+:[^:\n]*;:[^:\n]*,(Alive|Dead)|"PlayerPositions"', r"fPitchXSizeMeters|PitchLongSide"),
}
_ROLES = {
    "Goalkeeper": Role.GOALKEEPER,
    "Defender": Role.DEFENDER,
    "Midfielder": Role.MIDFIELDER,
    "Attacker": Role.FORWARD,
}


@dataclass(frozen=True)
class ProviderFiles:
    provider: str
    data: Path
    companion: Path | None
    """The match's metadata, or in Metrica's CSV the away team."""
    line_up: Path | None = None
    """Second Spectrum keeps names and roles in a JSON file beside its XML metadata."""


def find_provider_files(folder: Path, including: Path | None = None) -> Iterator[ProviderFiles]:
    """Recognised by content. A data file goes with the companion whose name is most like its own."""
    if including and including.suffix.lower() not in _SUFFIXES:
        return
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in _SUFFIXES and file.is_file()]
    starts = {file: "\n".join(first_lines(file)[:12]) for file in files}
    for provider, (data_signature, companion_signature) in _SIGNATURES.items():
        data_files = [file for file in files if re.search(data_signature, starts[file])]
        if not data_files:
            continue
        companions = [file for file in files if re.search(companion_signature, "\n".join(first_lines(file)))]
        for data in data_files:
            companion, *others = [*sorted(companions, key=partial(_likeness, data), reverse=True), None]
            line_up = next((file for file in others if file and companion and file.stem == companion.stem), None)
            if including in (None, data, companion, line_up):
                yield ProviderFiles(provider, data, companion, line_up)


def read_provider(files: ProviderFiles, dataset: Any = None) -> TrackFile:
    """`dataset` is what `load_dataset` gave, for a caller that has it already."""
    file = from_kloppy(load_dataset(files) if dataset is None else dataset, files.data)
    # kloppy's reader of Metrica's CSV turns y over, yet declares the axis as it was: the match would be mirrored.
    return replace(file, tracks=file.tracks.with_columns(-pl.col("y"))) if files.provider == "Metrica" else file


def load_dataset(files: ProviderFiles) -> Any:
    """The match as kloppy's `TrackingDataset`, dead-ball frames included."""
    from kloppy import metrica, secondspectrum, skillcorner, sportec, tracab

    if files.companion is None:
        needed = "the away team's file" if files.provider == "Metrica" else "the match's metadata file"
        raise InputError(files.data, f"this is {files.provider} tracking data, which needs {needed} beside it.")
    loaders = {
        "Metrica": lambda data, away: metrica.load_tracking_csv(home_data=data, away_data=away),
        "Metrica EPTS": lambda data, meta: metrica.load_tracking_epts(meta_data=meta, raw_data=data),
        "Second Spectrum": lambda data, meta: secondspectrum.load(
            meta_data=meta,
            raw_data=data,
            additional_meta_data=files.line_up and files.line_up.read_bytes(),
            only_alive=False,
        ),
        "SkillCorner": lambda data, meta: skillcorner.load(meta_data=meta, raw_data=data),
        "Sportec": lambda data, meta: sportec.load_tracking(meta_data=meta, raw_data=data, only_alive=False),
        "Tracab": lambda data, meta: tracab.load(meta_data=meta, raw_data=data, only_alive=False),
    }
    # Open files, since kloppy would take some names for URLs or for the data itself.
    with (
        files.data.open("rb") as data,
        files.companion.open("rb") as companion,
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            return loaders[files.provider](data, companion)
        except Exception as error:  # kloppy lets its parsers' own errors through.
            cause = f"it cannot be read as {files.provider} data with {files.companion.name} ({error!s:.200})."
            raise InputError(files.data, cause) from error


def from_kloppy(dataset: Any, source: Path | str = "The tracking data") -> TrackFile:
    """Periods follow each other without their breaks. The home team is team 0, and the ball is `BALL_TRACK`."""
    if not dataset.records:
        raise InputError(source, "it holds no frames.")
    metadata = dataset.metadata
    dimensions = metadata.pitch_dimensions
    pitch = Pitch(sport=Sport.SOCCER, length=dimensions.pitch_length or 105, width=dimensions.pitch_width or 68)
    frames = frame_numbers(dataset)
    if frames.max() > MAX_FRAMES:
        raise InputError(source, f"it spans more than {MAX_FRAMES:,} frames, which is the limit.")
    table, players = _rows(dataset, frames)
    roster = {track: _player(player) for player, track in players.items()}
    teams = {track: int(player.team.ground.value != "home") for player, track in players.items()}
    kinds = {track: Kind.GOALKEEPER.value for track, player in roster.items() if player.role is Role.GOALKEEPER}
    downwards = 1 if metadata.coordinate_system.vertical_orientation.value == "top-to-bottom" else -1
    table = table.filter(pl.col("x").is_finite(), pl.col("y").is_finite())
    table = table.filter((pl.col("x") != 0) | (pl.col("y") != 0) | (pl.col("track") == BALL_TRACK)).with_columns(
        x=_from_centre("x", dimensions.x_dim, pitch.length),
        y=_from_centre("y", dimensions.y_dim, pitch.width) * downwards,
        team=pl.col("track").replace_strict(teams, default=None, return_dtype=pl.Int8),
        kind=pl.col("track").replace_strict(kinds | {BALL_TRACK: Kind.BALL.value}, default=Kind.PLAYER.value),
    )
    tracks = Tracks.of(table.unique(["frame", "track"], maintain_order=True))
    home, away = (str(team.name) for team in metadata.teams)
    periods = _periods(dataset, frames, tracks)
    return TrackFile(tracks, 0, False, roster, float(metadata.frame_rate), pitch, periods, (home, away))


def frame_numbers(dataset: Any) -> np.ndarray:
    """Our frame for each of kloppy's records. Gaps inside a period stay gaps."""
    periods = np.array([record.period.id for record in dataset.records])
    seconds = np.array([record.timestamp.total_seconds() for record in dataset.records])
    frames, start = np.zeros(len(periods), int), 0
    for period in np.unique(periods):
        own = periods == period
        frames[own] = start + np.rint((seconds[own] - seconds[own].min()) * dataset.metadata.frame_rate)
        start = frames[own].max() + 1
    return frames


def _likeness(data: Path, companion: Path) -> tuple[int, float, bool]:
    own, other = (set(re.findall(r"[a-z]*\d[a-z\d]*", file.stem.lower())) for file in (data, companion))
    return len(own & other), SequenceMatcher(None, data.stem, companion.stem).ratio(), companion.suffix == ".xml"


def _rows(dataset: Any, frames: np.ndarray) -> tuple[pl.DataFrame, dict[Any, int]]:
    players: dict[Any, int] = {}
    cells = array("d")
    for frame, record in zip(frames.tolist(), dataset.records, strict=True):
        if (ball := record.ball_coordinates) is not None and ball.x is not None:
            height = getattr(ball, "z", None)
            cells.extend((frame, BALL_TRACK, ball.x, ball.y, np.nan if height is None else height))
        for player, data in record.players_data.items():
            if player.team is not None and (point := data.coordinates) is not None and point.x is not None:
                cells.extend((frame, players.setdefault(player, len(players) + 1), point.x, point.y, np.nan))
    table = pl.DataFrame(np.array(cells).reshape(-1, 5), schema=("frame", "track", "x", "y", "z"), orient="row")
    return table.cast({"frame": pl.Int32, "track": pl.Int32}), players


def _from_centre(axis: str, extent: Any, metres: float) -> pl.Expr:
    return ((pl.col(axis) - extent.min) / (extent.max - extent.min) - 0.5) * metres


def _player(player: Any) -> Player:
    position = player.starting_position
    while position is not None and position.name not in _ROLES:
        position = position.parent
    name = player.name or " ".join(filter(None, (player.first_name, player.last_name)))
    number = int(player.jersey_no) if str(player.jersey_no).isdecimal() else None
    return Player(name=name, number=number, role=_ROLES[position.name] if position else None)


def _periods(dataset: Any, frames: np.ndarray, tracks: Tracks) -> tuple[Period, ...]:
    ids = np.array([record.period.id for record in dataset.records])
    periods = []
    for period in np.unique(ids):
        start, stop = int(frames[ids == period].min()), int(frames[ids == period].max()) + 1
        periods.append(Period.seen_in(tracks, f"Period {period}", start, stop))
    return tuple(periods)
