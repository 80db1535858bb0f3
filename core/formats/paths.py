"""Paths as users give them."""

import os
from collections.abc import Callable
from pathlib import Path

Permit = Callable[[Path], Path]
"""Gives the path back, or raises if it may not be read. `Path` itself permits everything."""


def expand_home(path: Path | str) -> Path:
    """With ~ as the home folder. `Path.expanduser` raises on a name such as ~draft.mp4, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
