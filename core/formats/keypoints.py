"""SportsLabKit's keypoints JSON: `{"(x_m, y_m)": [px, py]}`, in metres from a corner of the pitch."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from touchline.core.domain.calibration import Keypoints
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAME_SIDE
from touchline.core.domain.pitch import Pitch
from touchline.core.formats.text import read_text

MAX_BYTES = 2**20
MAX_POINTS = 2_000
_OUTSIDE = 0.1
"""How far a point may lie outside the pitch, as a share of its length."""
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_KEY = re.compile(rf"\s*[(\[]?{_NUMBER},{_NUMBER}[)\]]?\s*")
_EXAMPLE = '"(52.5, 34.0)": [1921, 1083]'


def read_keypoints(path: Path, pitch: Pitch) -> Keypoints:
    """The file's points, moved to metres from the centre spot of `pitch`."""
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, "it is over 1 MB, which is too large for a keypoints file.")
    text = read_text(path)
    try:
        entries = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(path, f"this is not valid JSON ({error.msg}).", error.lineno) from error
    except RecursionError as error:
        raise InputError(path, "this JSON is nested too deeply.") from error
    if not isinstance(entries, dict) or not 4 <= len(entries) <= MAX_POINTS:
        raise InputError(path, f"expected one object with 4 to {MAX_POINTS:,} entries such as {_EXAMPLE}.")
    rows = []
    for key, value in entries.items():
        try:
            rows.append(_entry(key, value, pitch))
        except ValueError as error:
            line = text.count("\n", 0, max(0, text.find(f'"{key}"'))) + 1
            raise InputError(path, f"{key[:40]!r} {error}", line) from error
    points, pixels = np.hsplit(np.array(rows), 2)
    if (np.abs(pixels) <= 180).all() and np.ptp(pixels, axis=0).max() < 0.1:
        raise InputError(path, "its values look like longitudes and latitudes. Calibration needs pixels.")
    return Keypoints(points, pixels, tuple(entries))


def keypoints_text(keypoints: Keypoints, pitch: Pitch) -> str:
    corner_based = keypoints.points + np.array([pitch.length, pitch.width]) / 2
    pairs = zip(corner_based.round(3).tolist(), keypoints.pixels.round(2).tolist(), strict=True)
    return json.dumps({f"({x}, {y})": pixel for (x, y), pixel in pairs}, indent=1)


def _entry(key: str, value: Any, pitch: Pitch) -> tuple[float, float, float, float]:
    if not (match := _KEY.fullmatch(key[:200])):
        raise ValueError(f"is not a place on the pitch. An entry looks like {_EXAMPLE}.")
    if not (isinstance(value, list) and len(value) == 2 and all(isinstance(number, float) for number in value)):
        raise ValueError("needs two numbers, its x and y in pixels.")
    if not all(math.isfinite(number) and abs(number) <= 4 * MAX_FRAME_SIDE for number in value):
        raise ValueError("has a pixel position that no frame could hold.")
    x, y = float(match[1]) - pitch.length / 2, float(match[2]) - pitch.width / 2
    if not pitch.contains(np.array([x, y]), _OUTSIDE * pitch.length):
        size = f"{pitch.length:g} x {pitch.width:g} m"
        raise ValueError(f"lies far outside a {size} {pitch.sport} pitch. Check the sport and the pitch size.")
    return x, y, value[0], value[1]
