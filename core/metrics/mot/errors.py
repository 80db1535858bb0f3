"""The errors in a match table: ID switches with their likely cause, and misses and false boxes in episodes."""

from collections import deque
from enum import StrEnum

import numpy as np
import polars as pl

from touchline.core.domain.tracks import BOX
from touchline.core.metrics.mot.assign import best_matches
from touchline.core.metrics.mot.attributes import BOX_BREAKDOWNS
from touchline.core.metrics.mot.match import Outcome
from touchline.core.metrics.mot.pairs import Boxes, Matching, similar_pairs

EPISODE_GAP_SECONDS = 0.2
SAME_SWITCH_FRAMES = 30
_RECENT_SECONDS = 2.0
_HELD_SECONDS = 0.6


class Cause(StrEnum):
    SWAPPED = "Two players swapped"
    RESTARTED = "Lost and restarted"
    FALSE_BOX = "Taken by a false box"


CAUSE_RULES = {
    Cause.SWAPPED: "The new ID last followed another player, or the old ID now follows another.",
    Cause.FALSE_BOX: "The new ID was a false box while the old one held the player, or the old ID lives on as one.",
    Cause.RESTARTED: "The old ID ended, and the player was picked up again under another.",
}
BEFORE_BOX = tuple(f"before_{name}" for name in BOX)


def is_a(outcome: Outcome) -> pl.Expr:
    return pl.col("outcome") == outcome.value


def error_rows(table: pl.DataFrame, fps: float) -> pl.DataFrame:
    """A row for each miss, false box and switch of a match table with attributes, numbered by `episode`.

    `track` is the true track, or the predicted one on a false box. A switch also has the new ID (`partner`), the old
    one (`before_id`), the frame and box of the last match before it, its `cause`, the `other` player in a swap,
    and for how many frames the new ID is `kept`.
    """
    rows = table.filter(~is_a(Outcome.MATCH)).select(
        "frame", "track", "outcome", *BOX, *BOX_BREAKDOWNS, "partner", "previous_row"
    )
    switches = _explained(table, rows.filter(is_a(Outcome.SWITCH)), fps)
    rows = pl.concat([switches, rows.filter(~is_a(Outcome.SWITCH))], how="diagonal").drop("previous_row")
    gap = max(1, round(EPISODE_GAP_SECONDS * fps))
    continues = (pl.col("frame").diff() <= gap) & (pl.col("track").diff() == 0) & ~is_a(Outcome.SWITCH)
    continues &= pl.col("outcome") == pl.col("outcome").shift()
    return rows.sort("outcome", "track", "frame").with_columns(episode=(~continues.fill_null(False)).cum_sum())


def episodes(errors: pl.DataFrame) -> pl.DataFrame:
    """A row for each episode: its first error's columns, with `stop` (one past its last frame) and `boxes`.

    Give it the errors of one cell, and the boxes add up to that cell's counts.
    """
    keys = [name for name in ("run", "episode") if name in errors.columns]
    groups = errors.with_row_index("row").group_by(keys, maintain_order=True)
    spans = groups.agg(pl.col("row").first(), stop=pl.col("frame").max() + 1, boxes=pl.len())
    return errors[spans["row"]].hstack(spans.select("stop", "boxes"))


def not_in(errors: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """The errors of one run that another run on the same clip does not make.

    Shared errors pair off one to one, so the errors fixed less those introduced are the change in the count.
    """
    misses = errors.filter(is_a(Outcome.MISS)).join(
        others.filter(is_a(Outcome.MISS)), on=["frame", "track"], how="anti", maintain_order="left"
    )

    own, other = (rows.filter(is_a(Outcome.SWITCH)).sort("track", "frame") for rows in (errors, others))
    waiting, alone = deque(other.select("track", "frame").rows()), []
    for track, frame in own.select("track", "frame").rows():
        while waiting and waiting[0] < (track, frame - SAME_SWITCH_FRAMES):
            waiting.popleft()
        alone.append(not waiting or waiting[0] > (track, frame + SAME_SWITCH_FRAMES))
        if not alone[-1]:
            waiting.popleft()
    switches = own.filter(pl.Series(alone, dtype=pl.Boolean))

    own, other = (rows.filter(is_a(Outcome.FALSE)).sort("frame") for rows in (errors, others))
    sides = Boxes.of_table(own), Boxes.of_table(other)
    pairs, shared = similar_pairs(*sides, Matching.IOU).close(), np.zeros(own.height, bool)
    shared[best_matches(*sides, pairs, pairs.similarity).truth] = True
    return pl.concat([switches, misses, own.filter(~shared)])


def identity_spans(table: pl.DataFrame, stride: int = 1) -> pl.DataFrame:
    """For each true track, the stretches with one predicted ID (`partner`, null while missed), from `frame` to `stop`.

    A `stride` looks at one frame in so many, for a long clip.
    """
    rows = table.filter("true", pl.col("frame") % stride == 0).sort("track", "frame")
    stretch = pl.struct("track", "partner", unbroken=pl.col("frame") // stride - pl.int_range(pl.len())).rle_id()
    return (
        rows.group_by(stretch.alias("stretch"), maintain_order=True)
        .agg(pl.col("track", "partner", "frame", *BOX).first(), stop=pl.col("frame").last() + stride)
        .drop("stretch")
    )


def drawn_outcomes(table: pl.DataFrame, fps: float) -> pl.Series:
    """Each row's outcome as it is drawn. A switch is held on both boxes, since one frame is too brief to see."""
    frames = pl.int_ranges("frame", pl.col("frame") + round(_HELD_SECONDS * fps) + 1, dtype=pl.Int32)
    held = table.filter(is_a(Outcome.SWITCH)).select("track", "partner", frame=frames).explode("frame")
    rows = table.with_row_index("row").filter("true").select("row", "partner_row", *held.columns)
    rows = rows.join(held, held.columns, "semi")
    return (
        table["outcome"].alias("drawn").scatter(pl.concat([rows["row"], rows["partner_row"].cast(pl.UInt32)]), "switch")
    )


def _explained(table: pl.DataFrame, switches: pl.DataFrame, fps: float) -> pl.DataFrame:
    before = table.select(pl.col("partner").alias("before_id"), pl.col("frame", *BOX).name.prefix("before_"))[
        switches["previous_row"]
    ]
    ends = table.filter("true").group_by("track").agg(end=pl.col("frame").max() + 1)
    kept = pl.col("frame").shift(-1).over("track").fill_null(pl.col("end")) - pl.col("frame")
    switches = switches.hstack(before).join(ends, "track", maintain_order="left").with_columns(kept=kept).drop("end")
    predicted = table.filter(~pl.col("true")).select(id="track", at="frame", follows="partner")

    def last_box(boxes: pl.DataFrame, track: str, frame: pl.Expr, within: int | None = None) -> pl.DataFrame:
        """For each switch, the latest of `boxes` on a predicted track up to a frame."""
        asked = switches.select(id=track, until=frame).with_row_index("row").sort("until")
        found = asked.join_asof(
            boxes, left_on="until", right_on="at", by="id", tolerance=within, check_sortedness=False
        )
        return found.sort("row")

    new_followed = last_box(predicted.drop_nulls(), "partner", pl.col("frame") - 1)["follows"]
    new_then = last_box(predicted, "partner", pl.col("before_frame"), round(_RECENT_SECONDS * fps))
    old_now = last_box(predicted, "before_id", pl.col("frame"), 0)
    other = pl.coalesce(pl.when(pl.col("track") != new_followed).then(new_followed), old_now["follows"])
    new_was_false, old_is_false = (box["at"].is_not_null() & box["follows"].is_null() for box in (new_then, old_now))
    cause = (
        pl.when(other.is_not_null())
        .then(pl.lit(Cause.SWAPPED.value))
        .when(new_was_false | old_is_false)
        .then(pl.lit(Cause.FALSE_BOX.value))
        .otherwise(pl.lit(Cause.RESTARTED.value))
    )
    return switches.with_columns(cause=cause.cast(pl.Enum([each.value for each in Cause])), other=other)
