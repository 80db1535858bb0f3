"""What makes a box hard to track, and the cells of each breakdown of the match table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from touchline.core.metrics.mot.match import Outcome
from touchline.core.metrics.mot.pairs import EPSILON, Boxes, distances, shared_areas, touching

OCCLUDED_SHARE = 0.25
CROWD_NEIGHBOURS, CROWD_REACH = 2, 1.5
SMALL_SIDE = 32
FAST_LENGTHS, FAST_SECONDS = 2.5, 0.2
BORDER_LENGTHS = 0.5


@dataclass(frozen=True)
class Attribute:
    label: str
    opposite: str
    rule: str


ATTRIBUTES = {
    "occluded": Attribute(
        "Occluded",
        "Not occluded",
        f"Another true box covers at least {OCCLUDED_SHARE:.0%} of it, or the labels say that much is hidden.",
    ),
    "crowded": Attribute(
        "Crowded",
        "Not crowded",
        f"At least {CROWD_NEIGHBOURS} other true boxes have their centres within {CROWD_REACH} box lengths.",
    ),
    "small": Attribute("Small", "Not small", f"Its area is under {SMALL_SIDE} × {SMALL_SIDE} pixels."),
    "fast": Attribute(
        "Fast",
        "Not fast",
        f"It crosses the image at {FAST_LENGTHS} box lengths a second or more, measured over {FAST_SECONDS} s.",
    ),
    "border": Attribute(
        "Near the border", "Away from the border", f"It is within {BORDER_LENGTHS} box lengths of the image's edge."
    ),
}
"""A box's length is its longer side."""

BOX_BREAKDOWNS = ("kind", "team", *ATTRIBUTES)


def with_attributes(table: pl.DataFrame, size: tuple[int, int], fps: float) -> pl.DataFrame:
    """Add a column for each attribute. `border` is null where the image's size is unknown.

    A matched prediction takes the attributes, class and team of its true box, so that both fall in the same cell.
    A false box keeps its own.
    """
    numbered = table.with_row_index("row").with_columns(speed=_speed(fps))
    own = numbered.filter(pl.col("true") | (pl.col("outcome") == Outcome.FALSE.value))
    covered, neighbours = _surroundings(own)
    length = pl.max_horizontal("width", "height")
    margin = pl.min_horizontal(
        "left", "top", size[0] - pl.col("left") - pl.col("width"), size[1] - pl.col("top") - pl.col("height")
    )
    cells = own.select(
        "kind",
        team=pl.when("true").then("team").otherwise(_as_true_team(table)),
        occluded=pl.lit(covered >= OCCLUDED_SHARE) | (pl.col("visibility") <= 1 - OCCLUDED_SHARE).fill_null(False),
        crowded=pl.lit(neighbours >= CROWD_NEIGHBOURS),
        small=pl.col("width") * pl.col("height") < SMALL_SIDE**2,
        fast=(pl.col("speed") >= FAST_LENGTHS * length).fill_null(False),
        border=margin < BORDER_LENGTHS * length if all(size) else pl.lit(None, pl.Boolean),
    )
    source = numbered.select(pl.when("true").then("row").otherwise(pl.coalesce("partner_row", "row"))).to_series()
    return table.with_columns(cells[np.searchsorted(own["row"].to_numpy(), source.to_numpy())])


def _speed(fps: float) -> pl.Expr:
    """Pixels a second along each box's own track. A track's first and last boxes look one way only."""
    reach = max(1, round(FAST_SECONDS * fps / 2))

    def change(value: pl.Expr) -> pl.Expr:
        return value.shift(-reach).fill_null(value) - value.shift(reach).fill_null(value)

    across, down = change(pl.col("left") + pl.col("width") / 2), change(pl.col("top") + pl.col("height") / 2)
    return ((across**2 + down**2).sqrt() * fps / change(pl.col("frame"))).fill_nan(None).over("true", "track")


def _surroundings(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the largest share of it that another true box covers, and how many true boxes are near."""
    boxes = Boxes.of_table(rows)
    true = boxes.take(rows["true"].to_numpy())  # the true rows come first, so they keep their numbers

    own, other = touching(boxes, true)
    shares = shared_areas(boxes, own, true, other) / np.maximum(boxes.areas[own], EPSILON)
    # A false box that lies on somebody is most likely a poor box of that person, who does not occlude it.
    person = np.arange(len(boxes))
    on_somebody = np.flatnonzero((own >= len(true)) & (shares >= OCCLUDED_SHARE))
    best_last = on_somebody[np.argsort(shares[on_somebody], kind="stable")]
    person[own[best_last]] = other[best_last]
    covered = np.zeros(len(boxes), np.float32)
    np.maximum.at(covered, own, shares * (person[own] != other))

    reach = CROWD_REACH * boxes.sizes.max(axis=0)
    own, other = touching(boxes.around(reach), true.around(0))
    near = (person[own] != other) & (distances(boxes, own, true, other) <= reach[own])
    return covered, np.bincount(own[near], minlength=len(boxes))


def _as_true_team(table: pl.DataFrame) -> pl.Expr:
    """A tracker numbers the teams as it likes: its matched boxes show which of its teams is which."""
    if table.select(pl.col("team").filter("true").count() == 0).item():
        return pl.lit(None, pl.Int8)
    same = (pl.col("team") == pl.col("team").gather(pl.col("partner_row"))).mean()
    return pl.col("team") if table.select(same.fill_null(1)).item() >= 0.5 else 1 - pl.col("team")
