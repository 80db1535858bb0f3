"""Lists of soccer events as the ten actions, in their everyday meanings: a plain CSV, or a provider's."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.actions import Action
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.domain.remarks import Remark, warn
from touchline.core.formats.activity_labels import TIME_COLUMNS, only_actions
from touchline.core.formats.delimited import read_records
from touchline.core.formats.kloppy_tracks import frame_numbers
from touchline.core.formats.providers import ProviderFiles, for_kloppy, kloppy_errors
from touchline.core.formats.text import first_lines

EVENT_SCHEMA = pl.Schema({"frame": pl.Int64(), "label": pl.String()})
_CLOCK = r"^(?:(?<hours>[0-9]{1,2}):)?(?<minutes>[0-9]{1,3}):(?<seconds>[0-5][0-9](?:\.[0-9]+)?)$"
_NO_FRAME = -1
_SIGNATURES = {"Metrica": r"\ATeam,Type,Subtype", "Metrica EPTS": r'"subtypes"', "Sportec": r"<Event\b"}
_RESTARTS = {"THROW IN": Action.THROW_IN, "FREE KICK": Action.FREE_KICK, "CORNER KICK": Action.CROSS}


def read_events(
    path: Path, fps: float, column: str = "label", frame_count: int = MAX_FRAMES, remark: Remark = warn
) -> pl.DataFrame:
    """A CSV with labels, and a time in `seconds`, `time_s`, `time` or `frame` (from 0).

    Rows that name no action or lie outside `frame_count` frames are left out, and `remark` is told.
    A column `id` is kept, so that the same file can serve as the labels of predictions made at its events.
    """
    records = read_records(path, (column,))
    named = ["id"] if "id" in records.columns else []
    if named and len(repeated := records.filter(~pl.col("id").is_first_distinct())):
        raise InputError(path, f"the ID {repeated['id'][0][:60]!r} appears twice.", repeated["line"][0])
    clock = next((name for name in TIME_COLUMNS if name in records.columns), None)
    if clock is None:
        raise InputError(path, f"expected a column of times, called one of {', '.join(TIME_COLUMNS)}.", 1)
    frames, form = _frames(clock, fps)
    events = only_actions(path, records.select("line", *named, label=column, cell=clock, frame=frames), remark)
    if len(bad := events.filter(~pl.col("frame").is_finite().fill_null(False))):
        raise InputError(path, f"{bad['cell'][0][:40]!r} in the column {clock} is not {form}.", bad["line"][0])
    inside = pl.col("frame").is_between(0, frame_count - 1)
    if len(outside := events.filter(~inside)):
        cell, line = outside.select("cell", "line").row(0)
        clip = f"the clip's {frame_count / fps:,.1f} seconds"
        if len(outside) == len(events):
            raise InputError(path, f"every event lies outside {clip}, such as this one at {cell[:40]}.", line)
        remark(
            f"{path.name}: left out {len(outside):,} of {len(records):,} events, for a time outside {clip} "
            f"({cell[:40]} in line {line})."
        )
    events = events.filter(inside).select(pl.col("frame").cast(pl.Int64), "label", *named)
    return events.sort("frame", maintain_order=True)


def _frames(clock: str, fps: float) -> tuple[pl.Expr, str]:
    """The frame that a column's cells give, null where they give none, and the form that they should have."""
    if clock == "frame":  # 1,200 must not pass for frame 1.
        return pl.col(clock).str.extract(r"^(-?[0-9]+)(?:[.,]00?)?$").cast(pl.Float64), "a whole number"
    cell = pl.col(clock).str.replace(",", ".")
    parts = cell.str.extract_groups(_CLOCK).struct
    hours, minutes, seconds = (parts.field(name).cast(pl.Float64) for name in ("hours", "minutes", "seconds"))
    on_clock = 3600 * hours.fill_null(0) + 60 * minutes + seconds
    if clock == "time":  # A bare number might be of minutes.
        return (on_clock * fps).round(), "a time such as 1:23. For plain seconds, call the column 'seconds'"
    number = cell.str.strip_suffix("s").str.strip_chars().cast(pl.Float64, strict=False)
    return (pl.coalesce(on_clock, number) * fps).round(), "a time such as 83.5 or 1:23.5"


def is_provider_events(path: Path, provider: str) -> bool:
    return provider in _SIGNATURES and bool(re.search(_SIGNATURES[provider], "\n".join(first_lines(path))))


def read_provider_events(path: Path, files: ProviderFiles, tracking: Any, remark: Remark = warn) -> pl.DataFrame:
    """The events on the frames of `tracking`, which is kloppy's dataset of `files`."""
    from kloppy import metrica, sportec

    if files.provider == "Metrica":  # kloppy has no reader for the events of Metrica's first two games.
        frames = dict(
            zip((record.frame_id for record in tracking.records), frame_numbers(tracking).tolist(), strict=True)
        )
        rows = [(frames.get(frame, _NO_FRAME), action.value) for frame, action in metrica_csv_events(path)]
        return _tracked(rows, path.name, remark)
    load = sportec.load_event if files.provider == "Sportec" else metrica.load_event
    data, meta = (BytesIO(for_kloppy(file)) for file in (path, Path(files.companion or "")))
    with kloppy_errors(path, f"{files.provider} events"):
        events = load(event_data=data, meta_data=meta)
    return events_from_kloppy(events, tracking, remark, path.name)


def events_from_kloppy(events: Any, tracking: Any, remark: Remark = warn, source: str = "The events") -> pl.DataFrame:
    """Any provider's `EventDataset`, on the frames that `kloppy_tracks.from_kloppy` gives its `TrackingDataset`."""
    frames = frame_numbers(tracking)
    periods = np.array([record.period.id for record in tracking.records])
    seconds = np.array([record.timestamp.total_seconds() for record in tracking.records])
    clocks = {period: (seconds[periods == period], frames[periods == period]) for period in set(periods.tolist())}
    rows = []
    for event in events.events:
        if action := kloppy_action(event):
            frame = _NO_FRAME
            if clock := clocks.get(event.period.id):
                frame = round(np.interp(event.timestamp.total_seconds(), *clock, left=_NO_FRAME, right=_NO_FRAME))
            rows.append((frame, action.value))
    if others := len(events.events) - len(rows):
        remark(f"{source}: left out {others:,} of {len(events.events):,} events, as none of the ten actions.")
    return _tracked(rows, source, remark)


def _tracked(rows: list[tuple[int, str]], source: str, remark: Remark) -> pl.DataFrame:
    events = pl.DataFrame(rows, EVENT_SCHEMA, orient="row").filter(pl.col("frame") != _NO_FRAME)
    if outside := len(rows) - len(events):
        remark(f"{source}: left out {outside:,} of {len(rows):,} actions, for a time outside the tracked frames.")
    return events.sort("frame", maintain_order=True)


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
