"""The frame rate of tracks. Every speed depends on it, so it is never guessed."""

from math import isclose
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.formats.naming import recognise
from touchline.core.formats.track_file import TrackFile


class NoFrameRateError(InputError):
    """A page can ask for the rate, and try again."""


def frame_rate(path: Path, file: TrackFile, given: float | None) -> float:
    """The rate that the file states, else the user's, else the one of its dataset's layout."""
    rate = file.fps or given or file.layout_fps or recognise(path).fps
    if rate is None:
        raise NoFrameRateError(path, "the file states no frame rate. Give it with --fps.")
    return rate


def unused_rate_note(path: Path, used: float, given: float | None) -> str | None:
    """What to tell a user whose rate gave way to a stated one."""
    if given is None or isclose(used, given, rel_tol=1e-4):
        return None
    return f"{path.name} states {used:.5g} frames a second, so the {given:g} given is not used."
