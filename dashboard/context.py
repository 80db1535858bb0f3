"""What every page shares."""

from functools import cache

from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.store import Workspace

__all__ = ["allowed_path", "workspace"]


@cache
def workspace() -> Workspace:
    return Workspace()
