"""A zoomable still on which the user clicks points or drags a box."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip
from touchline.dashboard.player.mount import widget
from touchline.dashboard.player.payload import numbers, shape_json
from touchline.dashboard.player.spec import Box, Pick, Pin, Shape
from touchline.dashboard.player.urls import footage_url


def pick_on_frame(
    clip: Clip,
    frame: int,
    *,
    key: str,
    mode: Literal["point", "box"] = "point",
    pins: Sequence[Pin] = (),
    shapes: Sequence[Shape] = (),
    box: Box | None = None,
    prompt: str = "",
    height: int = 560,
) -> Pick:
    """Show a frame at full resolution. The page keeps what was picked, and passes it back as `pins` or `box`.

    Pins can be dragged. `shapes` are in source pixels. Zoom and pan outlast reruns.
    """
    data = {
        "key": key,
        "url": footage_url(clip.id),
        "frame": int(frame),
        "width": clip.width,
        "height": clip.height,
        "simulated": clip.simulated,
        "mode": mode,
        "pins": [{"x": numbers(pin.x), "y": numbers(pin.y), "label": pin.label, "colour": pin.colour} for pin in pins],
        "shapes": [shape_json(shape) for shape in shapes],
        "box": None if box is None else numbers(box),
        "colour": palette.FORECAST,
        "prompt": prompt,
        "tallest": height,
    }
    widget("still")(key=key, data=data, on_pick_change=lambda: None)
    return last_pick(key)


def last_pick(key: str) -> Pick:
    """What `pick_on_frame` is about to return, for code that runs above it."""
    pick = (st.session_state.get(key) or {}).get("pick") or {}
    point, box = (tuple(pick[name]) if name in pick else None for name in ("point", "box"))
    return Pick(point, pick.get("moved"), box)
