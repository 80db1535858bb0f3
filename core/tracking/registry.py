"""The trackers by name. Only the chosen one is imported, since the baselines bring torch with them."""

import pkgutil
from typing import TYPE_CHECKING

from touchline.core.domain.errors import TouchlineError

if TYPE_CHECKING:
    from touchline.core.tracking.base import Tracker

DEFAULT_TRACKER = "team"
TRACKERS = {
    "team": ("Team tracker", "touchline.core.tracking.team:track"),
    "bytetrack": ("ByteTrack", "touchline.core.tracking.baselines:bytetrack"),
    "botsort": ("BoT-SORT", "touchline.core.tracking.baselines:botsort"),
}
"""By name: the title that its runs get, and where its function is."""


def tracker_title(name: str) -> str:
    if name not in TRACKERS:
        raise TouchlineError(f"There is no tracker called {name}. Choose from {', '.join(TRACKERS)}.")
    return TRACKERS[name][0]


def load_tracker(name: str) -> "Tracker":
    tracker_title(name)
    return pkgutil.resolve_name(TRACKERS[name][1])
