"""From boxes to metres."""

import numpy as np
import polars as pl

from touchline.core.domain.boxes import centres, feet
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.limits import MAX_FRAME_SIDE
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import View
from touchline.core.domain.tracks import Tracks


def locate(tracks: Tracks, calibration: Calibration, view: View) -> Tracks:
    """Give each box its place on the ground: the centre seen from above, else the feet. Null where hold was lost."""
    anchor = centres if view is View.TOP else feet
    places = calibration.to_pitch(anchor(tracks.boxes()), tracks.table["frame"].to_numpy())
    return tracks.with_columns(x=pl.Series(places[:, 0]), y=pl.Series(places[:, 1]))


def projected_lines(calibration: Calibration, pitch: Pitch, frame: int = 0) -> list[np.ndarray]:
    """The markings in pixels, in steps short enough to bend with a lens. NaN where they are out of sight."""
    lines = []
    for line in pitch.markings():
        pieces = np.ceil(np.linalg.norm(np.diff(line, axis=0), axis=1) / (pitch.length / 100)).clip(min=1)
        corners = np.concatenate([[0], pieces.cumsum()])
        points = np.column_stack([np.interp(np.arange(corners[-1] + 1), corners, axis) for axis in line.T])
        pixels = calibration.to_image(points, frame)
        lines.append(np.where(np.abs(pixels).max(axis=1, keepdims=True) < 2 * MAX_FRAME_SIDE, pixels, np.nan))
    return lines
