"""Carries identities and teams from one stretch of a long clip into the next, which overlaps it."""

from dataclasses import replace

import polars as pl
from scipy.optimize import linear_sum_assignment

from touchline.core.domain.boxes import iou
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.tracking.base import Doubt, Tracking

_SAME_BOX = 0.5


class Stitcher:
    """Give it each stretch's tracking in turn. The earlier one stands up to the middle of the overlap."""

    def __init__(self) -> None:
        self._settled: list[Tracks] = []
        self._last: Tracks | None = None
        self._doubts: list[Doubt] = []
        self._cast = _cast(Tracks.empty())
        self._stop = 0
        self._next_id = 0

    def add(self, tracking: Tracking, start: int, stop: int) -> None:
        tracks, doubts = tracking.tracks, list(tracking.doubts)
        if self._last is not None:
            join = (start + self._stop) // 2
            pairs = _same_boxes(self._last.between(start, self._stop), tracks.between(start, self._stop))
            swapped = pairs.select((pl.col("team") != pl.col("team_new")).mean()).item() or 0
            tracks = tracks.between(join, stop).with_columns(
                team=1 - pl.col("team") if swapped > 0.5 else pl.col("team")
            )
            names = self._names(pairs, tracks, join, self._stop - start)
            tracks = tracks.with_columns(pl.col("track").replace_strict(names, return_dtype=pl.Int32))
            doubts = [
                replace(doubt, track=names[doubt.track], other=names[doubt.other])
                for doubt in doubts
                if doubt.frame >= join and {doubt.track, doubt.other} <= names.keys()
            ]
            self._doubts = [doubt for doubt in self._doubts if doubt.frame < join]
            self._settled.append(self._last.between(0, join))
        self._last, self._stop = tracks, stop
        self._doubts += doubts
        self._cast = pl.concat([_cast(tracks), self._cast]).unique("track", keep="first", maintain_order=True)
        self._next_id = max(self._next_id, max(tracks.ids(), default=0) + 1)

    def result(self) -> Tracking:
        parts = [part.table for part in (*self._settled, self._last or Tracks.empty())]
        doubts = sorted(self._doubts, key=lambda doubt: -doubt.weight)
        return Tracking(Tracks(pl.concat(parts, rechunk=False)), tuple(doubts))

    def _names(self, pairs: pl.DataFrame, tracks: Tracks, join: int, overlap: int) -> dict[int, int]:
        """The lasting ID of each new track. Agreement near the join counts most, in case the two differ on a swap."""
        names: dict[int, int] = {}
        if pairs.height:
            nearness = (-8 * (pl.col("frame") - join).abs() / overlap).exp().sum()
            votes = pairs.group_by("track", "track_new").agg(votes=nearness).sort("track", "track_new")
            grid = votes.pivot("track_new", index="track", values="votes").fill_null(0)
            agreement = grid.drop("track").to_numpy()
            for old, new in zip(*linear_sum_assignment(agreement, maximize=True), strict=True):
                if agreement[old, new] > 0:
                    names[int(grid.columns[new + 1])] = grid["track"][int(old)]
        # Whoever was out of the picture during the overlap takes a free identity of their own kind and team.
        free = [known for known in self._cast.iter_rows(named=True) if known["track"] not in names.values()]
        for new in _cast(tracks).iter_rows(named=True):
            alike = (known for known in free if (known["kind"], known["team"]) == (new["kind"], new["team"]))
            if new["track"] not in names and (known := next(alike, None)):
                names[new["track"]] = known["track"]
                free.remove(known)
        unnamed = [track for track in tracks.ids() if track not in names]
        return names | {track: self._next_id + offset for offset, track in enumerate(unnamed)}


def _cast(tracks: Tracks) -> pl.DataFrame:
    """The kind and team of each track, longest first. Players without a team, as the baselines', are left out."""
    cast = tracks.table.group_by("track").agg(pl.col("kind", "team").last(), rows=pl.len())
    cast = cast.filter(pl.col("team").is_not_null() | (pl.col("kind") != Kind.PLAYER.value))
    return cast.sort("rows", "track", descending=[True, False])


def _same_boxes(old: Tracks, new: Tracks) -> pl.DataFrame:
    """Rows of both that are one box in one frame. The new one's columns end in _new."""
    columns = ["frame", "track", "team", *BOX, (pl.col("kind") == Kind.BALL.value).alias("ball")]
    pairs = old.table.select(columns).join(new.table.select(columns), on=["frame", "ball"], suffix="_new")
    boxes = (pairs.select(f"{side}{suffix}" for side in BOX).to_numpy() for suffix in ("", "_new"))
    return pairs.filter(iou(*boxes) > _SAME_BOX).sort("frame", "track", "track_new")
