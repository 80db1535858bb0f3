"""Filling a report's template. Jinja escapes all text; only the drawings made here are markup."""

import base64
from collections.abc import Iterator, Mapping
from datetime import date
from importlib.metadata import version
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.video.stills import region_jpeg
from touchline.core.workspace.edits import history
from touchline.core.workspace.footage import clip_video, source_problem
from touchline.core.workspace.store import Workspace

_STILL_WIDTH = 560
_STILL_SHAPE = np.array([1.5, 1.0])
_templates = Environment(
    loader=FunctionLoader(lambda name: (files(__package__) / name).read_text(encoding="utf-8")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, address: str | None, **content: Any) -> str:
    """With the dashboard's `address`, each moment in the report links to it."""
    if address and urlsplit(address).scheme not in ("http", "https"):
        raise TouchlineError(f"{address} is not the dashboard's address. It should start with http:// or https://.")

    def link(moment: Moment, page: str = "watch") -> str:
        return f"{address.rstrip('/')}/{page}?{urlencode(moment.query())}" if address else ""

    logo = Markup((files("touchline.assets") / "icon.svg").read_text(encoding="utf-8"))
    shared = {"logo": logo, "today": date.today(), "version": version("touchline"), "palette": palette}
    return _templates.get_template(template).render(link=link, clock=clock, **shared, **content)


def still(
    workspace: Workspace, clip: Clip, frame: int, around: np.ndarray | None, boxes: Mapping[tuple[str, bool], Tracks]
) -> Markup:
    """A frame, or the part of it `around` a box, with `boxes` by colour and dashing. Empty where there is no video."""
    if clip.source is None or source_problem(workspace, clip):
        return Markup()
    size = np.array([clip.width, clip.height])
    region = np.array([0.0, 0.0, 1.0, 1.0])
    if around is not None:
        extent = _STILL_SHAPE * min(max(3.2 * around[2:].max(), 120), *(size / _STILL_SHAPE))
        corner = np.clip(around[:2] + around[2:] / 2 - extent / 2, 0, size - extent)
        region = np.concatenate([corner / size, extent / size])
    jpeg, shown = region_jpeg(
        clip_video(workspace, clip).frame(frame), tuple(region), _STILL_WIDTH * (3 if around is None else 1)
    )
    left, top, width, height = np.multiply(shown, np.tile(size, 2)).round().tolist()
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    picture = f'<image x="{left}" y="{top}" width="{width}" height="{height}" href="{source}"/>'
    drawn = "".join(
        mark for style, tracks in boxes.items() for mark in _boxes(tracks.between(frame, frame + 1), *style, width / 26)
    )
    return Markup(f'<svg class="still" viewBox="{left} {top} {width} {height}">{picture}{drawn}</svg>')


def making(workspace: Workspace, run: Run) -> dict[str, str]:
    """How a run was made, as names and values."""
    settings = pl.json_normalize(run.settings, separator=" ").row(0, named=True) if run.settings else {}
    facts: dict[str, object] = {
        "origin": run.origin,
        "made": f"{run.created:%d %b %Y %H:%M} UTC",
        **settings,
        **run.provenance,
    }
    facts["edits by hand"] = len(history(workspace, run).edits) or None
    return {name.replace("_", " "): str(value) for name, value in facts.items() if value is not None}


def _boxes(tracks: Tracks, colour: str, dashed: bool, text_size: float) -> Iterator[str]:
    for track, (left, top, width, height) in zip(tracks.table["track"], tracks.boxes().round(1), strict=True):
        dashes = ' stroke-dasharray="4 3"' if dashed else ""
        yield f'<rect x="{left}" y="{top}" width="{width}" height="{height}" stroke="{colour}"{dashes}/>'
        if not dashed:
            yield f'<text x="{left}" y="{top}" dy="-.25em" font-size="{text_size:.1f}" fill="{colour}">{track}</text>'
