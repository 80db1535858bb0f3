"""A zoomable still on which the user clicks points or drags a box."""

from collections.abc import Sequence
from typing import Literal

from touchline.core.domain.clip import Clip
from touchline.dashboard.player.spec import Box, Pick, Pin, Shape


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
    return Pick()


def last_pick(key: str) -> Pick:
    """What `pick_on_frame` is about to return, for code that runs above it."""
    return Pick()
