"""A user's corrections to tracks.

An edit names people by where they were, never by ID, and says what should be true of them. So it applies to a rerun
with other IDs, and does nothing there if the rerun did not make the mistake.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from touchline.core.domain.boxes import centres
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import KIND, Tracks

Verb = Literal["keep", "swap", "merge", "split", "delete", "team", "kind"]
_KINDS = list(Kind)
_NO_TEAM = -1
_REACH_METRES = 1.0
_SAMPLED_ROWS = 9
# People are told apart this long before and after a swap, when they no longer overlap.
CLEAR_SECONDS = 0.7


class Anchor(BaseModel, frozen=True):
    """Whoever is within `reach` of a place: in pixels, or in metres for tracks with no boxes."""

    frame: int
    x: float
    y: float
    reach: float
    ball: bool = False


class Edit(BaseModel, frozen=True):
    verb: Verb
    frame: int
    first: Anchor
    second: Anchor | None = None
    """Swap and merge: the same person as `first`. Split: someone else. Team: a team-mate."""
    team: int | None = None
    kind: Kind | None = None
    description: str = ""


class Mender:
    """Makes edits for a table, and applies them to a working copy of its identity columns."""

    def __init__(self, tracks: Tracks, fps: float) -> None:
        self._tracks, self._clear = tracks, max(1, round(CLEAR_SECONDS * fps))
        table = tracks.table
        self._frame = table["frame"].to_numpy()
        self._track = table["track"].to_numpy(writable=True)
        self._team = table["team"].fill_null(_NO_TEAM).to_numpy(writable=True)
        self._kind = table["kind"].to_physical().to_numpy(writable=True)
        self._kept = np.ones(len(tracks), bool)

    def result(self) -> Tracks:
        table = self._tracks.table.with_columns(
            track=pl.Series(self._track),
            team=pl.Series(self._team).replace(_NO_TEAM, None),
            kind=pl.Series([kind.value for kind in _KINDS], dtype=KIND).gather(self._kind),
        )
        return Tracks(table if self._kept.all() else table.filter(self._kept))

    def anchor(self, track: int, frame: int) -> Anchor:
        """The track's place at the nearest frame on which it has one."""
        return self._anchor_among(self._rows(track), frame)

    def track_at(self, anchor: Anchor) -> int | None:
        row = self._row_at(anchor)
        return None if row is None else int(self._track[row])

    def keep(self, track: int, other: int, frame: int) -> Edit:
        """Changes nothing: it records that a doubt was looked at."""
        return Edit(verb="keep", frame=frame, first=self.anchor(track, frame), description=f"Kept {track} and {other}")

    def swap(self, track: int, other: int, frame: int) -> Edit:
        self._check_pair(track, other)
        for one, two in ((track, other), (other, track)):
            before, after = self._rows(one, stop=frame), self._rows(two, start=frame)
            if len(before) and len(after):
                return self._across("swap", frame, before, after, f"Swapped {track} and {other}")
        raise TouchlineError(f"There is nothing to swap here: {track} and {other} both start later or end earlier.")

    def merge(self, track: int, other: int, frame: int) -> Edit:
        """The one that starts first keeps its ID."""
        self._check_pair(track, other)
        first, second = sorted((self._rows(track), self._rows(other)), key=lambda rows: rows[0])
        if self._seen_apart(first, second):
            raise TouchlineError(f"{track} and {other} are seen apart at the same time, so they are two people.")
        return self._across("merge", frame, first, second, f"Merged {track} and {other}")

    def split(self, track: int, frame: int) -> Edit:
        before, after = self._rows(track, stop=frame), self._rows(track, start=frame)
        if not len(before) or not len(after):
            raise TouchlineError(f"Track {track} cannot be split here: it has no frames on one side.")
        return self._across("split", frame, before, after, f"Split {track}")

    def delete(self, track: int, frame: int) -> Edit:
        return Edit(verb="delete", frame=frame, first=self.anchor(track, frame), description=f"Deleted {track}")

    def set_team(self, track: int, frame: int, team: int | None) -> Edit:
        """A rerun may number the teams the other way round, so the edit also names a team-mate."""
        mates = np.flatnonzero((self._team == team) & (self._track != track) & self._kept)
        mate = self._anchor_among(mates, frame) if len(mates) else None
        first, description = self.anchor(track, frame), f"Changed the team of {track}"
        return Edit(verb="team", frame=frame, first=first, second=mate, team=team, description=description)

    def set_kind(self, track: int, frame: int, kind: Kind) -> Edit:
        first = self.anchor(track, frame)
        return Edit(verb="kind", frame=frame, first=first, kind=kind, description=f"Made {track} a {kind}")

    def apply(self, edit: Edit) -> bool:
        """False where the people that the edit is about are not in these tracks."""
        row = self._row_at(edit.first)
        partner = self._row_at(edit.second) if edit.second else None
        if row is None:
            return False
        rows = self._rows(self._track[row])
        if edit.verb == "delete":
            self._kept[rows] = False
        elif edit.verb == "team":
            known = partner is not None and self._team[partner] != _NO_TEAM
            self._team[rows] = self._team[partner] if known else _NO_TEAM if edit.team is None else edit.team
        elif edit.kind is not None:
            self._kind[rows] = _KINDS.index(edit.kind)
            if edit.kind in (Kind.REFEREE, Kind.BALL):
                self._team[rows] = _NO_TEAM
        elif edit.verb != "keep":
            if partner is None:
                return False
            self._relink(edit, row, partner)
        return True

    def would_lose_someone(self, edit: Edit, source: "Mender") -> bool:
        """Whether an edit made on other tracks would remove a real person from these. `source` is its own result.

        A double's deletion finds the player whom it doubled, and a merge can find two people who change places.
        """
        if (track := self.track_at(edit.first)) is None:
            return False
        rows = self._rows(track)
        if edit.verb == "delete":
            sample = rows[np.linspace(0, len(rows) - 1, _SAMPLED_ROWS).astype(int)]
            return sum(self._has_twin(row, source) for row in sample) > _SAMPLED_ROWS / 2
        other = self.track_at(edit.second) if edit.second else None
        if edit.verb == "merge" and other is not None and other != track:
            return self._seen_apart(rows, self._rows(other))
        return False

    def _has_twin(self, row: int, other: "Mender") -> bool:
        """Whether this row and one of the other tracks are each other's nearest."""
        twin = other._row_at(self._anchor_of(row))
        return twin is not None and self._row_at(other._anchor_of(twin)) == row

    def _seen_apart(self, first: np.ndarray, second: np.ndarray) -> bool:
        _, ours, theirs = np.intersect1d(self._frame[first], self._frame[second], return_indices=True)
        (places, reach), (others, _) = self._places(first[ours]), self._places(second[theirs])
        return bool(np.sum(np.linalg.norm(places - others, axis=1) > 2 * reach) > self._clear)

    def _relink(self, edit: Edit, row: int, partner: int) -> None:
        track, other = self._track[row], self._track[partner]
        if edit.verb == "split":
            if track == other:
                self._track[self._rows(track, start=edit.frame)] = self._track.max() + 1
        elif track != other and edit.verb == "swap":
            ours, theirs = self._rows(track, start=edit.frame), self._rows(other, start=edit.frame)
            earlier = self._rows(other, stop=edit.frame)
            self._become(ours, earlier[-1] if len(earlier) else partner)
            self._become(theirs, row)
        elif track != other:
            self._become(self._rows(other), row)
            self._drop_doubles(self._rows(track))

    def _become(self, rows: np.ndarray, model: int) -> None:
        for column in (self._track, self._team, self._kind):
            column[rows] = column[model]

    def _drop_doubles(self, rows: np.ndarray) -> None:
        """Of two rows on one frame, keep the one that was observed."""
        filled = self._tracks.table["filled"].gather(rows).to_numpy()
        ordered = rows[np.lexsort((filled, self._frame[rows]))]
        self._kept[ordered[1:][np.diff(self._frame[ordered]) == 0]] = False

    def _across(self, verb: Verb, frame: int, before: np.ndarray, after: np.ndarray, description: str) -> Edit:
        first = self._anchor_among(before, frame - self._clear)
        second = self._anchor_among(after, frame + self._clear)
        return Edit(verb=verb, frame=frame, first=first, second=second, description=description)

    def _check_pair(self, track: int, other: int) -> None:
        if track == other:
            raise TouchlineError("Select two different players.")
        for one in (track, other):
            self.anchor(one, 0)

    def _span(self, start: int, stop: int | None) -> tuple[int, int]:
        # Bounds of the column's own type, or NumPy would convert the whole column to search it.
        bounds = np.array([start, np.iinfo(np.int32).max if stop is None else stop], np.int32)
        low, high = np.searchsorted(self._frame, bounds)
        return low, high

    def _rows(self, track: int, start: int = 0, stop: int | None = None) -> np.ndarray:
        low, high = self._span(start, stop)
        rows = low + np.flatnonzero(self._track[low:high] == track)
        return rows[self._kept[rows]]

    def _places(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen = Tracks(self._tracks.table[rows])
        if self._tracks.has_boxes:
            boxes = chosen.boxes()
            return centres(boxes), np.hypot(boxes[:, 2], boxes[:, 3]) / 2
        return chosen.table.select("x", "y").to_numpy().astype(float), np.full(len(rows), _REACH_METRES)

    def _anchor_among(self, rows: np.ndarray, frame: int) -> Anchor:
        """Skips places that would be taken for another track's, such as one of two boxes on the same spot."""
        nearest = rows[np.argsort(np.abs(self._frame[rows] - frame), kind="stable")[:100]]
        for row in nearest:
            anchor = self._anchor_of(row)
            if self._row_at(anchor) == row:
                return anchor
        raise TouchlineError("That player is no longer in this run, or cannot be told from another.")

    def _anchor_of(self, row: int) -> Anchor:
        [(x, y)], [reach] = self._places(np.array([row]))
        ball = _KINDS[self._kind[row]] is Kind.BALL
        return Anchor(frame=int(self._frame[row]), x=x, y=y, reach=reach, ball=ball)

    def _row_at(self, anchor: Anchor) -> int | None:
        rows = np.arange(*self._span(anchor.frame, anchor.frame + 1))
        rows = rows[self._kept[rows] & ((self._kind[rows] == _KINDS.index(Kind.BALL)) == anchor.ball)]
        places, reach = self._places(rows)
        distance = np.linalg.norm(places - (anchor.x, anchor.y), axis=1)
        misfit = np.where(distance <= anchor.reach, distance + np.abs(reach - anchor.reach), np.inf)
        return int(rows[misfit.argmin()]) if np.isfinite(misfit).any() else None


def corrected(tracks: Tracks, edits: Iterable[Edit], fps: float) -> Tracks:
    mender = Mender(tracks, fps)
    for edit in edits:
        mender.apply(edit)
    return mender.result()
