"""The class column of MOTChallenge labels: MOT17's, or a labelling tool's own, which CVAT names in `labels.txt`."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import KIND
from touchline.core.formats.delimited import Numbers
from touchline.core.formats.text import read_text

PEDESTRIAN = 1
LAST_CLASS = 13
_VEHICLES = (2, 3, 4, 5, 6)
_DISTRACTORS = (2, 7, 8, 12)
_MOT17_START = ["pedestrian", "person on vehicle"]
_MOST_CLASSES = 1_000
# In order of precedence: a "football player" is a player, a "goal keeper" no goal, and a "ball boy" no ball.
_WORDS: dict[Kind | None, set[str]] = {
    Kind.GOALKEEPER: {"goalkeeper", "keeper", "goalie", "gk"},
    Kind.REFEREE: {"referee", "ref", "linesman", "umpire", "official"},
    Kind.PLAYER: {"player", "person", "people", "pedestrian", "team", "carrier", "handler"},
    None: {"coach", "staff", "spectator", "crowd", "boy", "ignore", "ignored", "background"}
    | {"goal", "goalpost", "net", "hoop", "rim", "flag", "cone", "pitch", "court"},
    Kind.BALL: {"ball", "football", "soccerball", "basketball", "handball"},
}


@dataclass(frozen=True)
class Classes:
    columns: dict[str, np.ndarray | pl.Series] = field(default_factory=dict)
    """For `Tracks`."""
    team_names: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()


def class_file(labels: Path) -> Path | None:
    """The `labels.txt` that CVAT writes beside `gt.txt`, if it is there."""
    names = labels.with_name("labels.txt")
    is_export = "gt" in (labels.stem.lower(), labels.absolute().parent.name.lower())
    return names if is_export and names != labels and names.is_file() else None


def named_classes(numbers: Numbers, classes: np.ndarray) -> Classes | None:
    """Kinds and teams by the names in `class_file`. None without one, or where it only lists MOT17's classes."""
    path = class_file(numbers.path)
    if path is None or not (classes >= 1).any():
        return None
    lines = read_text(path, most_rows=_MOST_CLASSES).split("\n")
    listed = [name for line in lines if (name := line.strip().strip('"'))]
    if not listed or [name.lower() for name in listed[:2]] == _MOT17_START:
        return None
    known = np.isin(classes, np.arange(len(listed)) + 1) | (classes == -1)  # -1 is a box without a label.
    numbers.refuse(~known, f"the class must be from 1 to {len(listed)}, since {path.name} names so many.")
    return _by_names(listed, classes, path.name)


def worded_classes(cells: np.ndarray, source: str) -> Classes | None:
    """Kinds and teams by a name in each row. None where there are too many names to be classes."""
    listed = list(filter(None, dict.fromkeys(cells)))
    if not 0 < len(listed) <= _MOST_CLASSES:
        return None
    numbers = {name: number for number, name in enumerate(listed, 1)}
    return _by_names(listed, np.array([numbers.get(cell, -1) for cell in cells]), source)


def _by_names(listed: list[str], classes: np.ndarray, source: str) -> Classes:
    names = {number: listed[number - 1] for number in np.unique(classes[classes > 0]).astype(int).tolist()}
    kinds = {number: _kind(name) for number, name in names.items()}
    sides = {_side(name): name for number, name in names.items() if kinds[number] is Kind.PLAYER and _side(name)}
    team_of_side = {side: team for team, side in enumerate(sides)} if len(sides) == 2 else {}
    teams = {
        number: team_of_side.get(_side(name))
        for number, name in names.items()
        if kinds[number] in (Kind.PLAYER, Kind.GOALKEEPER)
    }
    column = pl.Series(classes).cast(pl.Int32)
    values = {number: kind.value for number, kind in kinds.items() if kind}
    outside_play = np.isin(classes, [number for number, kind in kinds.items() if kind is None])
    readings = ", ".join(f"{name[:40]!r} ({kinds[number] or 'not scored'})" for number, name in names.items())
    first, second = sides.values() if team_of_side else ("", "")
    return Classes(
        {
            "kind": column.replace_strict(values, default=Kind.PLAYER.value, return_dtype=pl.String).cast(KIND),
            "team": column.replace_strict(teams, default=None, return_dtype=pl.Int8),
            "distractor": outside_play,
        },
        (first, second) if team_of_side else None,
        (f"{source} names the classes {readings}.",),
    )


def truth_classes(
    numbers: Numbers, flags: np.ndarray, classes: np.ndarray, visibility: np.ndarray, named: Classes | None
) -> Classes:
    """From columns 7 to 9, or as `named`. A flag of 0 excludes a row, unless the column holds scores such as 0.83."""
    ignore = (flags == 0) & ~(flags % 1 > 0).any()
    is_visibility = (visibility >= 0) & (visibility <= 1)
    columns: dict[str, np.ndarray | pl.Series] = {"visibility": np.where(is_visibility, visibility, np.nan)}
    if named:
        columns |= named.columns | {"ignore": ignore | np.asarray(named.columns["distractor"])}
        return Classes(columns, named.team_names, named.notes)
    known = np.isin(classes, np.arange(1, LAST_CLASS + 1))
    if np.mean(known & is_visibility) <= 0.9:
        return Classes({"ignore": ignore})
    # MOT17 flags pedestrians alone, whereas a labelling tool flags everything, and counts its classes from 1.
    counted = np.unique(classes[~ignore])
    if np.isin(counted, _VEHICLES).any() or (len(counted) and PEDESTRIAN not in counted):
        note = (
            "The classes in column 8 are not MOT17's, so all count as players. To tell teams, referees and the ball "
            "apart, keep CVAT's labels.txt beside gt/gt.txt."
        )
        return Classes(columns | {"ignore": ignore}, notes=(note,))
    numbers.refuse(~known, f"the other rows have one of MOT17's classes, 1 to {LAST_CLASS}, and this one has none.")
    distractors = (*_DISTRACTORS, 6) if "MOT20" in str(numbers.path) else _DISTRACTORS
    return Classes(
        columns | {"ignore": (flags == 0) | (classes != PEDESTRIAN), "distractor": np.isin(classes, distractors)}
    )


def _words(name: str) -> list[str]:
    """In the singular: "HomePlayers" and "home_player" are the same."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z0-9])", " ", name).lower()
    return [word.removesuffix("s") or word for word in re.findall(r"[^\W_]+", spaced)]


def _kind(name: str) -> Kind | None:
    """None for what takes no part in play. Any other name is taken for a team's."""
    words = set(_words(name))
    return next((kind for kind, own in _WORDS.items() if words & own), Kind.PLAYER)


def _side(name: str) -> frozenset[str]:
    """The words that say which team: "home" in "home goalkeeper"."""
    return frozenset(_words(name)).difference(*_WORDS.values())
