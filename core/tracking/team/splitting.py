"""A second look at whole tracks, to find where one changed person."""

from typing import NamedTuple

import numpy as np

from touchline.core.tracking.team.filling import fill
from touchline.core.tracking.team.huddles import neighbours
from touchline.core.tracking.team.linking import Linker
from touchline.core.tracking.team.looks import Look, Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.pieces import Pieces, ranges
from touchline.core.tracking.team.sightings import Sightings

_CONTEXT_SECONDS = 4.0
_APART_SECONDS = 0.4  # meetings closer in time than this are one
_CHANGED = -3.0  # log odds that before and after are one person
_SWAPPED = -4.0


class Meetings(NamedTuple):
    """The times at which two tracks come close enough to be confused."""

    track: np.ndarray
    other: np.ndarray
    frame: np.ndarray
    """Where they are closest."""
    margin: np.ndarray
    """The log odds that they come out as they went in, and not swapped."""


def split_changes(seen: Sightings, tracks: Pieces, looks: Looks) -> Pieces:
    """Cut each track wherever the seconds before look least like the seconds after, if they look unlike at all."""
    weight = seen.clarity[tracks.rows]
    colour = looks.project(seen.appearance[tracks.rows])
    sums = np.cumsum(np.pad(np.column_stack([weight, colour * weight[:, None]]), ((1, 0), (0, 0))), axis=0)
    entries, reach = tracks.continued + 1, round(_CONTEXT_SECONDS / 2 / seen.interval)
    owner = tracks.owner[entries]
    before = sums[entries] - sums[np.maximum(entries - reach, tracks.bounds[owner])]
    after = sums[np.minimum(entries + reach, tracks.bounds[owner + 1])] - sums[entries]
    odds = looks.alike(*(Look.over(side[:, 1:] / side[:, :1], side[:, 0] * seen.interval) for side in (before, after)))
    entries, odds = entries[odds < _CHANGED], odds[odds < _CHANGED]
    spell = np.cumsum(np.diff(entries, prepend=-2) > 1)
    worst = np.lexsort((odds, spell))[np.flatnonzero(np.diff(spell, prepend=0))]
    return tracks.cut(entries[worst])


def find_meetings(seen: Sightings, tracks: Pieces, motion: Motion, looks: Looks) -> Meetings:
    """Judge each meeting only by the clear stretches on either side of it."""
    paths = fill(seen, tracks)
    _, _, pair, frame, distance = neighbours(paths, 1.5 if seen.from_above else 0.8)
    if not len(pair):
        return Meetings(*np.empty((4, 0), int))
    begins = np.r_[True, (np.diff(pair) != 0) | (np.diff(frame) > _APART_SECONDS * seen.scene.fps)]
    starts = np.flatnonzero(begins)
    closest = frame[np.lexsort((distance, np.cumsum(begins)))[starts]]
    both = np.concatenate(np.divmod(pair[starts], len(tracks)))
    since, until = np.tile(frame[starts], 2), np.tile(np.maximum.reduceat(frame, starts), 2)

    # Four stretches a meeting: each track going in, then each track coming out. Some are empty.
    reach = round(_CONTEXT_SECONDS / seen.interval)
    went_in, came_out = entry_at(seen, tracks, both, since), entry_at(seen, tracks, both, until + 1)
    lows = np.r_[np.maximum(went_in - reach, tracks.bounds[both]), came_out]
    highs = np.r_[went_in, np.minimum(came_out + reach, tracks.bounds[both + 1])]
    there = highs > lows
    stretches = Pieces(tracks.rows[ranges(lows, highs)[1]], np.append(0, np.cumsum((highs - lows)[there])))
    a_in, b_in, a_out, b_out = np.where(there, np.cumsum(there) - 1, -1).reshape(4, -1)
    earlier, later = np.r_[a_in, b_in, a_in, b_in], np.r_[a_out, b_out, b_out, a_out]
    odds, real = np.zeros(len(earlier)), (earlier >= 0) & (later >= 0)
    if real.any():
        odds[real] = Linker(seen, stretches, motion, looks, _CONTEXT_SECONDS).odds(earlier[real], later[real])
    margin = np.array([1, 1, -1, -1]) @ np.maximum(odds, 0).reshape(4, -1)
    swappable = real.reshape(4, -1)[2:].any(axis=0)
    return Meetings(*(part[swappable] for part in (*both.reshape(2, -1), closest, margin)))


def undo_swaps(seen: Sightings, tracks: Pieces, meetings: Meetings) -> Pieces:
    """Exchange two tracks' futures wherever they seem to have come out of a meeting swapped."""
    swapped = np.flatnonzero(meetings.margin < _SWAPPED)
    labels, frames = tracks.owner.copy(), seen.frame[tracks.rows]
    # Latest first, so that the earlier meetings still find their tracks under the same labels.
    for meeting in swapped[np.argsort(-meetings.frame[swapped], kind="stable")]:
        a, b, later = meetings.track[meeting], meetings.other[meeting], frames >= meetings.frame[meeting]
        to_b, to_a = later & (labels == a), later & (labels == b)
        labels[to_b], labels[to_a] = b, a
    return Pieces.labelled(tracks.rows, labels)


def entry_at(seen: Sightings, tracks: Pieces, track: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Each track's first entry of `tracks.rows` from its `frame` on; one past its last if there is none."""
    span = int(seen.frame[-1]) + 2
    return np.searchsorted(tracks.owner * span + seen.frame[tracks.rows], track * span + frame)
