"""Turns a page's arguments into the JSON that the browser reads. Bulk data goes on a shelf, and is named by address."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip
from touchline.core.domain.digest import digest
from touchline.core.domain.pitch import GOAL_WIDTHS, Pitch
from touchline.core.video.proxy import SEGMENT_FRAMES, frame_milliseconds
from touchline.core.workspace.calibrations import CALIBRATION, load_calibration
from touchline.core.workspace.playback import Substitute, substitute_playback
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import revision
from touchline.dashboard.player import chunks
from touchline.dashboard.player.spec import Cue, Curve, Layer, Marker, Shape
from touchline.dashboard.player.urls import PREFIX, footage_url
from touchline.dashboard.wording import OUTCOME_NAMES

Json = dict[str, Any]

_CURVE_BUCKETS = 1000
_MAX_MARKERS = 3000
_STRAIGHT_METRES = 1.5
PALETTE = {
    "noTeam": palette.NO_TEAM,
    "referee": palette.REFEREE,
    "ball": palette.BALL,
    "second": palette.OUTCOMES["switch"],
    "surface": palette.PITCH_SURFACE,
    "lines": palette.PITCH_LINES,
    "outcomes": [
        {"colour": colour, "label": OUTCOME_NAMES.get(name, "Not scored"), "error": name not in ("match", "ignored")}
        for name, colour in palette.OUTCOMES.items()
    ],
}


def clip_json(clip: Clip) -> Json:
    plain = clip.model_dump(mode="json", include={"id", "width", "height", "fps", "view", "simulated", "teams"})
    return plain | {"title": clip.title, "frameCount": max(1, clip.frame_count)}


def footage_json(workspace: Workspace, clip: Clip, footage: Substitute | None = None) -> Json | None:
    name, fps = clip.id, clip.fps
    if callable(footage):  # made when the browser asks for it, so that the page does not wait
        name = digest(workspace.root, clip.id)
        chunks.SUBSTITUTES.put(name, partial(substitute_playback, workspace, clip, footage))
    elif footage is not None:
        playback = substitute_playback(workspace, clip, footage)
        name, fps = digest(playback.folder), float(playback.video.fps)
        chunks.SUBSTITUTES.put(name, lambda: playback)
    elif clip.source is None:
        return None
    return {"url": footage_url(name), "segmentFrames": SEGMENT_FRAMES, "tick": frame_milliseconds(fps) / 1000}


def pitch_json(pitch: Pitch) -> Json:
    lines = pitch.markings()
    if mouth := GOAL_WIDTHS.get(pitch.sport):
        goal = np.array([(0, -1), (0.5, -1), (0.5, 1), (0, 1)]) * mouth / 2 + (pitch.length / 2, 0)
        lines += [goal, goal * (-1, 1)]
    return pitch.model_dump(mode="json") | {"lines": [numbers(line) for line in lines]}


def layer_json(workspace: Workspace, clip: Clip, layer: Layer, *, first: bool) -> Json:
    run = layer.run
    players = layer.roster if layer.roster is not None else roster(workspace, run) if run else {}
    version = revision(workspace, run) if run else None
    name = digest(workspace.root, clip.id, clip.sport, version, layer.key, sorted(players.items()))
    data = chunks.LAYERS.put(name, chunks.LayerData(workspace, clip, layer, players))
    dashed = layer.is_truth if layer.dashed is None else layer.dashed
    # Two sources may number the teams differently, so truth under a prediction takes no team's colour.
    colour = palette.TRUTH if dashed and not first and layer.colour == "team" else layer.colour
    named = {track: player for track, player in players.items() if player.name or player.number is not None}
    return data.contents | {
        "identity": f"{clip.id}-{run.id if run else layer.label}",
        "label": layer.label or ("Ground truth" if layer.is_truth else run.name if run else "Tracks"),
        "colour": colour,
        "dashed": dashed,
        "visible": layer.visible,
        "roster": {str(track): {"label": player_label(track, p), "number": p.number} for track, p in named.items()},
        "chunks": {"url": f"{PREFIX}/layers/{name}/rows", "frames": chunks.CHUNK_FRAMES},
        "graph": f"{PREFIX}/layers/{name}/graph",
    }


def shape_json(shape: Shape) -> Json:
    styles = {name: getattr(shape, name) for name in ("form", "space", "colour", "dashed", "group", "only")}
    return styles | {
        "points": numbers(np.reshape(shape.points, (-1, 2))),
        "width": float(shape.width),
        "opacity": float(shape.opacity),
        "frames": integers(shape.frames),
        "travel": integers(shape.travel),
        "track": integers(shape.track),
    }


def shapes_json(workspace: Workspace, clip: Clip, shapes: Sequence[Shape]) -> Json:
    """With the address of their places in the picture, for those in metres."""
    described = [shape_json(shape) for shape in shapes]
    wanted = [index for index, shape in enumerate(shapes) if shape.space == "pitch" and shape.only != "pitch"]
    calibration = load_calibration(workspace, clip.id) if wanted and clip.source else None
    if calibration is None:
        return {"shapes": described, "projection": None}
    parts, count = [], 0
    for index in wanted:
        parts.append(_subdivided(shapes[index]))
        described[index]["projected"] = [count, len(parts[-1])]
        count += len(parts[-1])
    points = np.vstack(parts)
    name = digest(clip.id, workspace.documents.revision(clip.id, CALIBRATION), points.tobytes())
    chunks.PROJECTIONS.put(name, chunks.Projection(calibration, points, clip.frame_count))
    fixed = bool(calibration.is_fixed)
    frames = clip.frame_count if fixed else chunks.PROJECTION_FRAMES
    projection = {"url": f"{PREFIX}/projections/{name}", "frames": frames, "points": count, "fixed": fixed}
    return {"shapes": described, "projection": projection}


def markers_json(markers: Sequence[Marker]) -> list[Json]:
    """More than a timeline has pixels for are thinned evenly."""
    return [
        {"label": marker.label, "colour": marker.colour}
        | {name: integers(getattr(marker, name)) for name in ("frame", "stop", "track")}
        for marker in markers[:: len(markers) // _MAX_MARKERS + 1]
    ]


def curve_json(curve: Curve) -> Json:
    lines, known = [], [0.0]
    for index, (name, values) in enumerate(curve.lines.items()):
        series = np.asarray(values, float)
        kept = _extremes(series)
        known += series[kept][np.isfinite(series[kept])].tolist()
        colour = curve.colours[index % len(curve.colours)]
        lines.append(
            {"name": name, "colour": colour, "frames": integers(kept + curve.start), "values": numbers(series[kept], 3)}
        )
    limits = curve.limits or (min(known), max(*known, min(known) + 1))
    markers = markers_json(curve.markers)
    return {"title": curve.title, "unit": curve.unit, "limits": numbers(limits), "lines": lines, "markers": markers}


def cue_json(cue: Cue) -> Json:
    places = {name: integers(getattr(cue, name)) for name in ("frame", "track", "layer", "other", "loop")}
    return places | {"play": bool(cue.play), "zoom": bool(cue.zoom)}


def numbers(values: Any, decimals: int = 2) -> Any:
    """As plain lists with None for NaN. Streamlit turns a payload with a NumPy value or NaN in it into an error."""
    rounded = np.round(np.asarray(values, float), decimals)
    return np.where(np.isfinite(rounded), rounded.astype(object), np.array(None)).tolist()


def integers(values: Any) -> Any:
    return None if values is None else np.asarray(values, int).tolist()


def _subdivided(shape: Shape) -> np.ndarray:
    """A lens bends straight lines. Every side gets as many pieces, so that a travelling dot keeps its pace."""
    points = np.asarray(shape.points, float).reshape(-1, 2)
    if len(points) < 2:
        return points
    if shape.form == "polygon":
        points = np.vstack([points, points[:1]])
    sides = np.diff(points, axis=0)
    longest = np.nan_to_num(np.linalg.norm(sides, axis=1), posinf=0).max()
    pieces = min(max(1, math.ceil(longest / _STRAIGHT_METRES)), 100)
    between = points[:-1, None] + sides[:, None] * (np.arange(pieces) / pieces)[:, None]
    between[:, 0] = points[:-1]
    return np.vstack([between.reshape(-1, 2), points[-1:]])


def _extremes(values: np.ndarray) -> np.ndarray:
    """The indices of each stretch's lowest and highest value, so that thinning loses no peak."""
    size = math.ceil(len(values) / _CURVE_BUCKETS)
    if size <= 2:
        return np.arange(len(values))
    stretches = np.pad(values, (0, -len(values) % size), constant_values=np.nan).reshape(-1, size)
    lowest = np.nan_to_num(stretches, nan=np.inf).argmin(axis=1)
    highest = np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)
    return np.unique(np.stack([lowest, highest]) + np.arange(len(stretches)) * size)
