"""`seqinfo.ini` and SoccerNet's `gameinfo.ini`."""

import configparser
import re
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from touchline.core.domain.clip import Player
from touchline.core.domain.errors import InputError
from touchline.core.domain.sport import Kind, Role
from touchline.core.formats.text import read_text
from touchline.core.formats.track_file import TrackFile


@dataclass(frozen=True)
class SequenceInfo:
    fps: float | None = None
    frame_count: int | None = None
    size: tuple[int, int] | None = None


def read_sequence_info(path: Path) -> SequenceInfo:
    entries = _sequence_section(path)

    def number(key: str) -> float | None:
        value = entries.get(key, "").partition(";")[0].strip("\"' \t")  # A comment may follow.
        if not value:
            return None
        if not re.fullmatch(r"[0-9]{1,9}([.,][0-9]*)?", value):
            raise InputError(path, f"{key} should be a number, but is {value[:40]!r}.")
        return float(value.replace(",", ".")) or None

    length, width, height = number("seqlength"), number("imwidth"), number("imheight")
    size = (int(width), int(height)) if width and height else None
    return SequenceInfo(number("framerate"), int(length) if length else None, size)


def with_game_info(labels: TrackFile, path: Path) -> TrackFile:
    """Give each track the kind, team and shirt number in lines like `trackletID_3= player team left;4`."""
    kinds, teams, roster = {}, {}, {}
    for key, value in _sequence_section(path).items():
        if not (tracklet := re.fullmatch(r"trackletid_([0-9]{1,9})", key)):
            continue
        track = int(tracklet[1])
        role, _, label = value.lower().partition(";")
        kinds[track] = next((kind.value for kind in Kind if role.strip().startswith(kind.value)), Kind.PLAYER.value)
        if side := re.search("left|right", role):
            teams[track] = int(side[0] == "right")
            number = int(label) if re.fullmatch(r"\s*[0-9]{1,3}", label) else None
            roster[track] = Player(number=number, role=Role.GOALKEEPER if kinds[track] == Kind.GOALKEEPER else None)
    tracks = labels.tracks.with_columns(
        kind=pl.col("track").replace_strict(kinds, default=Kind.PLAYER.value, return_dtype=pl.String),
        team=pl.col("track").replace_strict(teams, default=None, return_dtype=pl.Int8),
    )
    return replace(labels, tracks=tracks, roster=roster)


def _sequence_section(path: Path) -> dict[str, str]:
    """Keys come back in lower case, and values without their quotation marks."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_file(line.strip() for line in read_text(path).split("\n"))
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(None,)])[0][0]
        raise InputError(path, "expected a [Sequence] heading, then lines of name=value.", line) from error
    for section in parser.sections():
        if section.strip().lower() == "sequence":
            return {key: value.strip("\"'").strip() for key, value in parser[section].items()}
    raise InputError(path, "there is no [Sequence] section.")
