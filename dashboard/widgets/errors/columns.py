"""The columns of the page's tables, and which errors a click on each asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.tracks import BOX
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.mot.attributes import BOX_BREAKDOWNS
from touchline.core.metrics.mot.glossary import MEANINGS
from touchline.core.workspace.scores import RunScore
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


def moments_table(moments: pl.DataFrame, scores: Iterable[RunScore]) -> pl.DataFrame:
    """`worst_moments` for a spreadsheet. Frames count from 1, as in MOTChallenge files."""
    about = [{"run": s.run.id, "tracker": s.run.name, "clip": s.clip.title, "fps": s.clip.fps} for s in scores]
    return (
        moments.cast({"run": pl.String})
        .join(pl.DataFrame(about), "run", maintain_order="left")
        .select(
            "tracker",
            "clip",
            "outcome",
            "track",
            (pl.col("frame") / pl.col("fps")).round(2).alias("seconds"),
            (pl.col("frame") + 1).alias("first_frame"),
            pl.col("stop").alias("last_frame"),
            "boxes",
            pl.col("before_id").alias("old_id"),
            pl.col("partner").alias("new_id"),
            "cause",
            pl.col("kept").alias("new_id_frames"),
            *BOX,
            *BOX_BREAKDOWNS,
        )
    )
