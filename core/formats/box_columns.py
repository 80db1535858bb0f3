"""Boxes in a table whose header says how they are given: by two corners, or by a corner or the centre and a size."""

import re

import numpy as np

from touchline.core.formats.delimited import column_key

# Pairs of columns, best first, spelled without underscores or a prefix such as bb_.
_TOP_LEFT = ("left top", "x0 y0", "x1 y1", "xmin ymin", "xtl ytl", "x y")
_BOTTOM_RIGHT = ("right bottom", "x2 y2", "xmax ymax", "xbr ybr", "x1 y1")
_CENTRE = ("cx cy", "xc yc", "xcenter ycenter", "xcentre ycentre", "centerx centery", "centrex centrey")
_SIZE = ("width height", "w h", "width h", "w height")


def named_boxes(header: list[str], values: np.ndarray) -> np.ndarray | None:
    """Left, top, width and height for each row of `values`, if the header names columns that give them."""
    keys = [_key(cell) for cell in header[: values.shape[1]]]

    def places(pairs: tuple[str, ...]) -> list[int]:
        names = next((names for names in map(str.split, pairs) if set(names) <= set(keys)), [])
        return [keys.index(name) for name in names]

    top_left, bottom_right, centre, size = map(places, (_TOP_LEFT, _BOTTOM_RIGHT, _CENTRE, _SIZE))
    if top_left and size:
        return values[:, top_left + size]
    if top_left and bottom_right and top_left != bottom_right:
        return np.hstack([values[:, top_left], values[:, bottom_right] - values[:, top_left]])
    if centre and size:
        return np.hstack([values[:, centre] - values[:, size] / 2, values[:, size]])
    return None


def is_box_name(cell: str) -> bool:
    return any(_key(cell) in pair.split() for pair in (*_TOP_LEFT, *_BOTTOM_RIGHT, *_CENTRE, *_SIZE))


def _key(cell: str) -> str:
    return re.sub("^(bb|bbox|box)_|_", "", column_key(cell))
