"""TeamTrack's trajectory windows: rows of `x0,y0,x1,y1,...` from a corner of the pitch, with no ball."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.delimited import read_numbers
from touchline.core.formats.naming import recognise
from touchline.core.formats.text import first_lines
from touchline.core.formats.track_file import TrackFile, likely_pitch

FPS = 30.0
WINDOW_STRIDE = 12
_SPORTS = {4 * sport.team_size: sport for sport in Sport}


def is_trajectory(path: Path) -> bool:
    number = r"-?[0-9]+(?:{}[0-9]+)?(?:[eE][-+]?[0-9]+)?"
    for line in first_lines(path)[:10]:
        if len(re.findall(number.format("[.,]" if ";" in line or "\t" in line else r"\."), line)) in _SPORTS:
            return True
    return False


def window_name(path: Path) -> tuple[str, int]:
    """The sequence that `<sequence>_<k>.txt` was cut from, and k."""
    parts = re.fullmatch(r"(.+)_(0|[1-9][0-9]{0,4})", path.stem)
    return (parts[1], int(parts[2])) if parts else (path.stem, 0)


def read_window(path: Path) -> tuple[np.ndarray, Pitch]:
    """Positions from the centre spot by row and player, NaN where missing, and the pitch for so many players."""
    numbers = read_numbers(path)
    rows, columns = numbers.values.shape
    if columns not in _SPORTS:
        cause = f"expected 44, 28 or 20 columns (x and y of 22, 14 or 10 players), but found {columns}."
        raise InputError(path, cause, int(numbers.lines[0]) if rows else None)
    numbers.refuse(~np.isfinite(numbers.values).all(axis=1), "a cell is empty. A missing position is written as 0,0.")
    pitch = Pitch.standard(_SPORTS[columns])
    points = numbers.values.reshape(rows, -1, 2)
    return np.where(points.any(axis=-1, keepdims=True), points - (pitch.length / 2, pitch.width / 2), np.nan), pitch


def read_trajectories(paths: Sequence[Path]) -> TrackFile:
    """Put the overlapping windows of one sequence back together. Players run team by team."""
    first = min(window_name(path)[1] for path in paths)
    windows = {path: ((window_name(path)[1] - first) * WINDOW_STRIDE, *read_window(path)) for path in paths}
    pitch = windows[paths[0]][2]
    length = max(start + len(points) for start, points, _ in windows.values())
    if length > MAX_FRAMES:
        raise InputError(paths[-1], f"the sequence has more than {MAX_FRAMES:,} frames, which is the limit.")
    whole = np.full((length, 2 * pitch.sport.team_size, 2), np.nan, np.float32)
    for path, (start, points, own_pitch) in windows.items():
        if own_pitch != pitch:
            raise InputError(path, f"it has another number of players than {paths[0].name}.")
        whole[start : start + len(points)] = points
    frames, players = np.nonzero(~np.isnan(whole[..., 0]))
    x, y = whole[frames, players].T
    tracks = Tracks.of(frame=frames, track=players, team=players // pitch.sport.team_size, x=x, y=y)
    file = TrackFile(tracks, 0, labels_referees=False, pitch=pitch, layout_fps=FPS, from_corner=True)
    named = recognise(paths[0]).sport
    return file.on(Pitch.standard(named) if named else likely_pitch(tracks, pitch, players=whole.shape[1]))
