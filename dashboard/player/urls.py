"""Addresses of the pictures that the routes serve. They start with a slash, and suit an `<img>`."""

from urllib.parse import urlencode

from touchline.core.domain.clip import Clip
from touchline.dashboard.player.spec import Box

PREFIX = "/player"


def footage_url(name: str) -> str:
    """Of a clip by its ID, or of a substitute video by its name on the shelf."""
    return f"{PREFIX}/footage/{name}"


def thumbnail_url(clip: Clip) -> str:
    return f"{footage_url(clip.id)}/thumbnail.jpg"


def crop_url(clip: Clip, frame: int, box: Box, *, size: int = 160, margin: float = 0.6, outline: str = "") -> str:
    """A square JPEG of `size` pixels around a box, with `margin` times its longer side to spare on each side.

    `outline`, as #RRGGBB, draws the box.
    """
    query = {"box": ",".join(f"{value:.1f}" for value in box), "size": size, "margin": margin, "outline": outline}
    return f"{footage_url(clip.id)}/crops/{frame}.jpg?{urlencode(query)}"
