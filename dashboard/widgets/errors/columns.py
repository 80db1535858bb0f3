"""The columns of the page's tables, and which errors a click on each asks for."""

from collections.abc import Sequence
from dataclasses import replace

from touchline.core.domain import palette
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.mot.glossary import MEANINGS
from touchline.dashboard.widgets.clickable import Column

COUNTED = {"IDSW": Outcome.SWITCH, "FN": Outcome.MISS, "FP": Outcome.FALSE}
OUTCOME_TITLES = {Outcome.SWITCH: "Switches", Outcome.MISS: "Misses", Outcome.FALSE: "False"}
_ABOUT = COUNTED | {"AssA": Outcome.SWITCH, "IDF1": Outcome.SWITCH, "Frag": Outcome.MISS, "ML": Outcome.MISS}
_TITLES = {"GT_Dets": "Boxes", "mAP50_95": "mAP50:95"} | {name: OUTCOME_TITLES[each] for name, each in COUNTED.items()}
_WHOLE = (*COUNTED, "GT_Dets", "Frag", "MT", "ML")


def columns(names: Sequence[str], tinted: bool = False) -> list[Column]:
    return [
        Column(
            name,
            _TITLES.get(name, name),
            MEANINGS[name],
            decimals=0 if name in _WHOLE else 1,
            bar=name in ("HOTA", "mAP50"),
            tint=palette.OUTCOMES[COUNTED[name]] if tinted and name in COUNTED else "",
        )
        for name in names
    ]


def change_columns(names: Sequence[str]) -> list[Column]:
    return [
        replace(c, bar=False, better=0 if c.name == "GT_Dets" else -1 if c.name in COUNTED else 1)
        for c in columns(names)
    ]


def outcome_behind(column: str) -> str:
    """Empty for a score that all errors go into."""
    return _ABOUT.get(column, "")


def column_of(outcome: str) -> str:
    return next((name for name, counted in COUNTED.items() if counted == outcome), "")
