"""Sport, view, split and dataset, as far as a path's names give them away."""

import re
from dataclasses import dataclass
from pathlib import Path

from touchline.core.domain.sport import Sport, View

TEAMTRACK = "TeamTrack"
_SPORT = "(soccer|football|basketball|handball)"
_VIEW = "(side|top|broadcast|drone|fisheye|panorama)"
_SUBSET = re.compile(f"{_SPORT}_(side|top)(view)?(_?2)?")
_SYNONYMS = {"football": "soccer", "drone": "top", "fisheye": "side", "panorama": "side", "valid": "val"}
_SEQUENCES = {
    r"d_\d{8}_\d_\d{4}_\d{4}.*": (TEAMTRACK, Sport.SOCCER, View.TOP),
    r"f_\d{8}_\d_\d{4}_\d{4}.*": (TEAMTRACK, Sport.SOCCER, View.SIDE),
    r"q\d_side_\d+-\d+.*": (TEAMTRACK, Sport.BASKETBALL, View.SIDE),
    r"q\d_top_\d+-\d+.*": (TEAMTRACK, Sport.BASKETBALL, View.TOP),
    r"(1st|2nd)_fisheye_\d+-\d+.*": (TEAMTRACK, Sport.HANDBALL, View.SIDE),
    r"snmot-\d+": ("SoccerNet", Sport.SOCCER, View.BROADCAST),
    r"v_[\w-]{11}_c\d+": ("SportsMOT", None, View.BROADCAST),
    r"mot\d\d-\d\d.*": ("MOTChallenge", None, None),
}
_FOLDERS_READ = 4


@dataclass(frozen=True)
class Naming:
    sport: Sport | None = None
    view: View | None = None
    split: str = ""
    dataset: str = ""

    @property
    def fps(self) -> float | None:
        """The rate that the dataset was filmed at, where its files do not state it."""
        if self.dataset == TEAMTRACK:
            return 25.0 if (self.sport, self.view) == (Sport.SOCCER, View.SIDE) else 30.0
        return 25.0 if self.dataset in ("SoccerNet", "SportsMOT") else None


def sequence_name(path: Path) -> str:
    """A folder's name, or a file's without its suffixes."""
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


def recognise(path: Path) -> Naming:
    """`path` is a sequence's folder or file. The nearest name that says something wins."""
    path = path.absolute()
    names = [sequence_name(path).lower(), *(folder.name.lower() for folder in list(path.parents)[:_FOLDERS_READ])]
    known = (found for pattern, found in _SEQUENCES.items() if re.fullmatch(pattern, names[0]))
    dataset, sport, view = next(known, ("", None, None))
    if not dataset and any(_SUBSET.fullmatch(name) for name in names[1:]) and _first(names, "^(train|val|test)$"):
        dataset = TEAMTRACK
    sport_word = _first(names, f"(?<![a-z]){_SPORT}(?![a-z])")
    view_word = _first(names[:1], f"(?<![a-z]){_VIEW}(?:view)?(?![a-z])") or _first(
        names, f"^(?:{_SPORT[1:-1]})_{_VIEW}"
    )
    return Naming(
        sport or (Sport(sport_word) if sport_word else None),
        view or (View(view_word) if view_word else None),
        _first(names[1:3], "^(train|valid|val|test|challenge)$"),
        dataset,
    )


def _first(names: list[str], pattern: str) -> str:
    word = next((found[1] for name in names if (found := re.search(pattern, name))), "")
    return _SYNONYMS.get(word, word)
