"""Paths as users give them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

Permit = Callable[[Path], Path]
"""Gives the path back, or raises `InputError` if it may not be read. `Path` itself permits everything."""

_permits: list[Permit] = [Path]


@contextmanager
def reading_only(permit: Permit) -> Iterator[None]:
    """Hold the readers to `permit` in every thread, also for files that they find beside the one they were given."""
    _permits.append(permit)
    try:
        yield
    finally:
        _permits.remove(permit)


def permitted(path: Path) -> Path:
    """For a reader to call as it opens a user's file. A command may read anything; the dashboard may not."""
    return _permits[-1](path)


def expand_home(path: Path | str) -> Path:
    """With ~ as the home folder. `Path.expanduser` raises on a name such as ~draft.mp4, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
