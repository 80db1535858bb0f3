"""Table 5 of TeamTrack (Scott et al., 2024), for reference beside a leaderboard."""

from collections.abc import Iterable

from touchline.core.domain.clip import Clip
from touchline.core.domain.sport import Sport, View

PROTOCOL = (
    "Published by TeamTrack's authors under another protocol: IoU matching, a YOLOv8 detector fine-tuned on each "
    "subset, and the subset's whole test split."
)
METRICS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1")
_SUBSETS = {
    "Soccer SideView": (Sport.SOCCER, View.SIDE, (58.4, 62.8, 54.5, 84.2, 73.8), (59.3, 64.4, 54.7, 86.4, 74.2)),
    "Soccer TopView": (Sport.SOCCER, View.TOP, (51.9, 51.1, 53.3, 42.7, 65.7), (53.7, 51.4, 56.5, 43.3, 69.2)),
    "Basketball SideView": (
        Sport.BASKETBALL,
        View.SIDE,
        (75.2, 79.2, 71.4, 94.3, 85.9),
        (76.2, 75.5, 76.9, 89.3, 88.6),
    ),
    "Basketball SideView2": (
        Sport.BASKETBALL,
        View.SIDE,
        (47.3, 67.6, 33.1, 80.2, 50.8),
        (42.9, 54.7, 33.7, 65.0, 53.6),
    ),
    "Basketball TopView": (Sport.BASKETBALL, View.TOP, (66.3, 62.7, 70.3, 89.0, 93.9), (65.7, 65.1, 66.4, 89.6, 92.0)),
    "Handball SideView": (Sport.HANDBALL, View.SIDE, (75.1, 75.5, 74.7, 91.6, 89.7), (73.5, 73.8, 73.2, 89.4, 87.6)),
}


def published(clips: Iterable[Clip]) -> list[dict[str, str | float]]:
    """The rows for the sports and views of some clips, or every row if the paper has none of those."""
    wanted = {(clip.sport, clip.view) for clip in clips}
    subsets = [name for name, (sport, view, *_) in _SUBSETS.items() if (sport, view) in wanted] or list(_SUBSETS)
    return [
        {"Subset": subset, "Tracker": tracker, **dict(zip(METRICS, scores, strict=True))}
        for subset in subsets
        for tracker, scores in zip(("BoT-SORT", "ByteTrack"), _SUBSETS[subset][2:], strict=True)
    ]
