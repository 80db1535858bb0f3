"""Lists of soccer events as the ten actions, in their everyday meanings: a plain CSV, or a provider's."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.actions import Action
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.formats.activity_labels import with_actions
from touchline.core.formats.delimited import read_records
from touchline.core.formats.providers import ProviderFiles, frame_numbers, load_dataset
from touchline.core.formats.text import first_lines

EVENT_SCHEMA = pl.Schema({"frame": pl.Int64(), "label": pl.String()})
_TIME_COLUMNS = ("seconds", "time_s", "frame")
_SIGNATURES = {"Metrica": r"\ATeam,Type,Subtype", "Metrica EPTS": r'"subtypes"', "Sportec": r"<Event\b"}
_RESTARTS = {"THROW IN": Action.THROW_IN, "FREE KICK": Action.FREE_KICK, "CORNER KICK": Action.CROSS}


def read_events(path: Path, fps: float, column: str = "label") -> pl.DataFrame:
    """A CSV with labels, and a time in `seconds`, `time_s` or `frame` (from 0). Rows with no label are left out.

    A column `id` is kept, so that the same file can serve as the labels of predictions made at its events.
    """
    records = read_records(path, (column,))
    named = ["id"] if "id" in records.columns else []
    if named and len(repeated := records.filter(~pl.col("id").is_first_distinct())):
        raise InputError(path, f"the ID {repeated['id'][0][:60]!r} appears twice.", repeated["line"][0])
    clock = next((name for name in _TIME_COLUMNS if name in records.columns), None)
    if clock is None:
        raise InputError(path, f"expected a column of times, called one of {', '.join(_TIME_COLUMNS)}.", 1)
    times = pl.col(clock).str.replace(",", ".").cast(pl.Float64, strict=False) * (1 if clock == "frame" else fps)
    events = with_actions(path, records.select("line", *named, label=column, cell=clock, frame=times)).drop_nulls(
        "label"
    )
    fit = pl.col("frame").is_between(0, MAX_FRAMES)
    if clock == "frame":  # 1,200 must not pass for frame 1.
        fit &= pl.col("cell").str.contains(r"^\d+(\.0)?$")
    if len(bad := events.filter(~fit.fill_null(False))):
        raise InputError(
            path, f"{bad['cell'][0][:40]!r} in the column {clock} is not a time in a match.", bad["line"][0]
        )
    return events.select(pl.col("frame").round().cast(pl.Int64), "label", *named).sort("frame", maintain_order=True)


def is_provider_events(path: Path, provider: str) -> bool:
    return provider in _SIGNATURES and bool(re.search(_SIGNATURES[provider], "\n".join(first_lines(path))))


def read_provider_events(path: Path, files: ProviderFiles) -> tuple[Any, pl.DataFrame]:
    """kloppy's tracking dataset, and the events on its frames."""
    from kloppy import metrica, sportec

    tracking = load_dataset(files)
    if files.provider == "Metrica":  # kloppy has no reader for the events of Metrica's first two games.
        frames = dict(
            zip((record.frame_id for record in tracking.records), frame_numbers(tracking).tolist(), strict=True)
        )
        rows = [(frames[frame], action.value) for frame, action in metrica_csv_events(path) if frame in frames]
        return tracking, pl.DataFrame(rows, EVENT_SCHEMA, orient="row").sort("frame", maintain_order=True)
    load = sportec.load_event if files.provider == "Sportec" else metrica.load_event
    with (
        path.open("rb") as data,
        Path(files.companion or "").open("rb") as meta,
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            events = load(event_data=data, meta_data=meta)
        except Exception as error:  # kloppy lets its parsers' own errors through.
            raise InputError(path, f"it cannot be read as {files.provider} events ({error!s:.200}).") from error
    return tracking, events_from_kloppy(events, tracking)


def events_from_kloppy(events: Any, tracking: Any) -> pl.DataFrame:
    """Any provider's `EventDataset`, on the frames that `providers.from_kloppy` gives its `TrackingDataset`."""
    frames = frame_numbers(tracking)
    periods = np.array([record.period.id for record in tracking.records])
    seconds = np.array([record.timestamp.total_seconds() for record in tracking.records])
    clocks = {period: (seconds[periods == period], frames[periods == period]) for period in set(periods.tolist())}
    rows = []
    for event in events.events:
        if (action := kloppy_action(event)) and event.period.id in clocks:
            frame = np.interp(event.timestamp.total_seconds(), *clocks[event.period.id], left=-1, right=-1)
            rows.append((round(frame), action.value))
    return (
        pl.DataFrame(rows, EVENT_SCHEMA, orient="row").filter(pl.col("frame") >= 0).sort("frame", maintain_order=True)
    )


def kloppy_action(event: Any) -> Action | None:
    """kloppy's own qualifiers, and what it leaves in the raw events of Sportec and Metrica."""
    raw = event.raw_event if isinstance(event.raw_event, dict) else {}
    subtypes = raw.get("subtypes") or []
    tags = {subtype["name"] for subtype in (subtypes if isinstance(subtypes, list) else [subtypes])}
    tags |= {str(getattr(qualifier.value, "name", "")).replace("_", " ") for qualifier in event.qualifiers or []}
    tags |= {str(getattr(event.result, "name", ""))}
    if raw.get("Height") == "high" or "CHIPPED PASS" in tags:
        tags.add("HIGH PASS")
    if raw.get("WinnerTeam") and raw.get("WinnerResult") != "fouled":
        tags |= {"WON", "AERIAL" if raw.get("Type") == "air" else "GROUND"}
    return _action(event.event_name.lower(), tags)


def metrica_csv_events(path: Path) -> Iterator[tuple[int, Action]]:
    """On Metrica's own frame numbers. A set piece is a row of its own, before its delivery."""
    records = read_records(path, ("type", "subtype", "start_frame", "end_frame"))
    restart: set[str] = set()
    for kind, subtype, start, end, line in records.select("type", "subtype", "start_frame", "end_frame", "line").rows():
        if not (start.isdecimal() and end.isdecimal()):
            raise InputError(path, "the start and end frames must be whole numbers.", line)
        tags = set(subtype.split("-"))
        # A failed pass is a loss of the ball, as are tackles suffered and clearances.
        failed = kind in ("BALL LOST", "BALL OUT") and (
            restart or tags & {"INTERCEPTION", "HEAD", "CROSS", "GOAL KICK"}
        )
        if action := _action("pass" if failed else kind.lower(), tags | restart):
            yield int(start), action
        if kind == "BALL OUT" or (kind == "SHOT" and "OUT" in tags):
            yield int(end), Action.OUT
        restart = tags if kind == "SET PIECE" else set()


def _action(kind: str, tags: set[str]) -> Action | None:
    if kind == "ball_out":
        return Action.OUT
    if kind in ("challenge", "tacklinggame", "duel"):
        return Action.TACKLE if "WON" in tags and not tags & {"AERIAL", "FAULT", "DRIBBLE"} else None
    if kind == "shot" and "OWN_GOAL" not in tags:
        return Action.GOAL if "GOAL" in tags else Action.FREE_KICK if "FREE KICK" in tags else Action.SHOT
    if kind != "pass":
        return None
    ranked = _RESTARTS | {"HEAD": Action.HEADER, "HEAD PASS": Action.HEADER, "CROSS": Action.CROSS}
    return next(
        (action for tag, action in ranked.items() if tag in tags),
        Action.HIGH_PASS if "HIGH PASS" in tags else Action.PASS,
    )
