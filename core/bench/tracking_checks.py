"""What the team tracker is judged on beside HOTA: teams, the ball, and how well its doubts point at its switches."""

import polars as pl

from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import Tracks
from touchline.core.metrics.mot import Outcome, Scored
from touchline.core.tracking.base import Doubt

BALL_PIXELS = 15
QUEUE_LENGTH = 10


def teams_right(scored: Scored) -> float | None:
    """The percentage of matched outfield boxes in the right team, under the better naming of the two teams.

    Labels that name no goalkeepers leave that to the prediction. None if they name no teams.
    """
    table = scored.table
    true = table.filter("true", pl.col("partner").is_not_null(), pl.col("team").is_not_null())
    predicted = table[true["partner_row"]]
    outfield = (true["kind"] == Kind.PLAYER.value) & (predicted["kind"] != Kind.GOALKEEPER.value)
    wanted, given = true["team"].filter(outfield), predicted["team"].filter(outfield)
    if wanted.is_empty():
        return None
    return 100 * max(int((given == named).sum()) for named in (wanted, 1 - wanted)) / len(wanted)


def ball_found(truth: Tracks, tracks: Tracks) -> float | None:
    """The percentage of frames with a labelled ball in which the tracked one is within `BALL_PIXELS` of it."""
    middle = {"x": pl.col("left") + pl.col("width") / 2, "y": pl.col("top") + pl.col("height") / 2}
    true, tracked = (side.of_kinds([Kind.BALL]).table.select("frame", **middle) for side in (truth, tracks))
    miss = ((pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2).sqrt()
    near = true.join(tracked, on="frame").filter(miss <= BALL_PIXELS)
    return 100 * near["frame"].n_unique() / true.height if true.height else None


def switches_queued(scored: Scored, doubts: tuple[Doubt, ...], fps: float) -> int:
    """The ID switches for which one of the first doubts names both the old and the new ID, within half a second."""
    switches = scored.table.filter(pl.col("outcome") == Outcome.SWITCH.value)
    before = scored.table["partner"].gather(switches["previous_row"])
    return sum(
        any(
            {old, new} == {doubt.track, doubt.other} and abs(doubt.frame - frame) <= fps / 2
            for doubt in doubts[:QUEUE_LENGTH]
        )
        for frame, old, new in zip(switches["frame"], before, switches["partner"], strict=True)
    )
