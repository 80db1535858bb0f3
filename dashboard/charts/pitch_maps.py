"""The match page's pydeck maps, in metres. Every mark that can be clicked carries `frame`, `track` and `tip`."""

import json
from collections.abc import Mapping, Sequence
from math import log2
from typing import Any

import numpy as np
import polars as pl
import pydeck as pdk
from pydeck.bindings.json_tools import default_serialize

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, clock
from touchline.core.domain.pitch import Pitch
from touchline.core.workspace.match import KMH

HEIGHT = 460
RAMP = ("#3B528B", "#21918C", "#5EC962", "#FDE725")
"""Viridis, which reads in grey too: from little to much."""
_COSTLY_LAYERS = {"steps": "LineLayer", "players": "ScatterplotLayer", "numbers": "TextLayer"}


class _Deck(pdk.Deck):
    def to_json(self) -> str:
        """Indented, as by default, thousands of marks take several times as long to write and to read."""
        return json.dumps(self, default=default_serialize, separators=(",", ":"))


def pitch_deck(pitch: Pitch, under: Sequence[pdk.Layer] = (), over: Sequence[pdk.Layer] = ()) -> pdk.Deck:
    """Layers go under or over the painted lines."""
    x, y = pitch.length / 2 + 0.035 * pitch.length, pitch.width / 2 + 0.035 * pitch.length
    ground = [{"outline": [(-x, -y), (x, -y), (x, y), (-x, y)]}]
    surface = pdk.Layer(
        "SolidPolygonLayer",
        ground,
        id="ground",
        get_polygon="outline",
        get_fill_color=palette.rgb(palette.PITCH_SURFACE),
    )
    markings = [{"path": line.round(2).tolist()} for line in pitch.markings()]
    lines = pdk.Layer(
        "PathLayer",
        markings,
        id="lines",
        get_path="path",
        get_color=palette.rgb(palette.PITCH_LINES),
        get_width=pitch.length / 650,
    )
    # The browser drops a layer's shaders with it, so those of the other maps stay, empty.
    shown = {layer.id for layer in over}
    idle = [pdk.Layer(kind, [], id=name) for name, kind in _COSTLY_LAYERS.items() if name not in shown]
    return _Deck(
        [surface, *under, lines, *over, *idle],
        views=[pdk.View(type="OrthographicView", controller={"scrollZoom": False})],
        initial_view_state=pdk.ViewState(target=[0, 0, 0], zoom=log2(min(HEIGHT / (2 * y), 800 / (2 * x)))),
        map_provider=None,
        tooltip={"text": "{tip}"},
    )


def trajectories(steps: pl.DataFrame, clip: Clip, names: Mapping[int, str], top_speed: float | None) -> pdk.Layer:
    """Coloured by speed up to `top_speed`, or without one by team."""
    speeds = steps["speed"].fill_null(0).to_numpy()
    colours = _ramp(speeds / top_speed) if top_speed else _team_colours(steps, clip)
    tips = [
        f"{names[track]}, {clock(frame / clip.fps)}, {speed * KMH:.0f} km/h"
        for track, frame, speed in zip(steps["track"], steps["frame"], speeds, strict=True)
    ]
    rows = _marks(steps.select("frame", "track", "x", "y", "x2", "y2"), colours, tips)
    return _layer(
        "LineLayer",
        "steps",
        rows,
        get_source_position="[x, y]",
        get_target_position="[x2, y2]",
        get_color="colour",
        get_width=2.2,
    )


def heat(cells: pl.DataFrame) -> pdk.Layer:
    cells = cells.filter(pl.col("heat") > 0.01)
    strength = cells["heat"].to_numpy() ** 0.7
    colours = np.column_stack([_ramp(strength), 235 * np.minimum(1, 2.5 * strength)])
    return _cells("heat", cells, colours, [f"{seconds:.1f} s here" for seconds in cells["seconds"]])


def control(cells: pl.DataFrame, clip: Clip) -> pdk.Layer:
    shares = cells["share"].to_numpy()
    owners = cells.select(team=(pl.col("share") < 0.5).cast(pl.Int8))
    colours = np.column_stack([_team_colours(owners, clip), 20 + 400 * np.abs(shares - 0.5)])
    tips = [
        f"{clip.teams[team].name} nearest {max(share, 1 - share):.0%} of the time"
        for team, share in zip(owners["team"], shares, strict=True)
    ]
    return _cells("control", cells, colours, tips)


def hulls(outlines: Sequence[Mapping[str, Any]], clip: Clip) -> list[pdk.Layer]:
    """In layers like those of the ground and its lines, whose shaders the browser has already built."""
    layers = []
    for hull in outlines:
        team = clip.teams[hull["team"]]
        colour, rows = palette.rgb(team.colour), [{**hull, "tip": f"{team.name}: {hull['area']:,.0f} m²"}]
        inside = {"get_polygon": "outline", "get_fill_color": (*colour, 60)}
        edge = {"get_path": "path", "get_color": colour, "get_width": clip.pitch.length / 400}
        closed = [{"path": hull["outline"] + hull["outline"][:1]}]
        layers.append(_layer("SolidPolygonLayer", f"hull-{hull['team']}", rows, **inside))
        layers.append(pdk.Layer("PathLayer", closed, id=f"edge-{hull['team']}", **edge))
    return layers


def players(places: pl.DataFrame, clip: Clip, names: Mapping[int, str], numbers: Mapping[int, int]) -> list[pdk.Layer]:
    """Discs with the shirt number, or else the ID."""
    places = places.select("frame", "track", "team", "x", "y", number=pl.col("track").replace(numbers).cast(pl.String))
    rows = _marks(places, _team_colours(places, clip), [names[track] for track in places["track"]])
    at = {"get_position": "[x, y]"}
    discs = _layer(
        "ScatterplotLayer", "players", rows, **at, get_fill_color="colour", radius_min_pixels=11, radius_max_pixels=11
    )
    text = pdk.Layer(
        "TextLayer",
        rows,
        id="numbers",
        **at,
        get_text="number",
        get_size=12,
        get_color=(10, 20, 16),
        font_family="'sans-serif'",
        font_weight=700,
    )
    return [discs, text]


def _layer(kind: str, name: str, rows: list[dict[str, Any]], **properties: Any) -> pdk.Layer:
    return pdk.Layer(kind, rows, id=name, pickable=True, auto_highlight=True, **properties)


def _cells(name: str, cells: pl.DataFrame, colours: np.ndarray, tips: list[str]) -> pdk.Layer:
    rows = _marks(cells.select("frame", "track"), colours, tips)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2 * cells.select("length", "width").to_numpy()[:, None]
    for row, outline in zip(
        rows, (cells.select("x", "y").to_numpy()[:, None] + corners).round(3).tolist(), strict=True
    ):
        row["outline"] = outline
    return _layer("SolidPolygonLayer", name, rows, get_polygon="outline", get_fill_color="colour")


def _marks(table: pl.DataFrame, colours: np.ndarray, tips: list[str]) -> list[dict[str, Any]]:
    rounded = table.with_columns(pl.col(pl.Float32).cast(pl.Float64).round(2))
    return rounded.with_columns(
        colour=pl.Series(colours.astype(int).tolist()), tip=pl.Series(tips, dtype=pl.String)
    ).to_dicts()


def _team_colours(table: pl.DataFrame, clip: Clip) -> np.ndarray:
    colours = [*(team.colour for team in clip.teams), palette.NO_TEAM]
    return np.array([palette.rgb(colour) for colour in colours])[table["team"].fill_null(2).to_numpy()]


def _ramp(shares: np.ndarray) -> np.ndarray:
    stops = np.array([palette.rgb(colour) for colour in RAMP])
    return np.column_stack([np.interp(shares, np.linspace(0, 1, len(RAMP)), channel) for channel in stops.T])
