"""Where two tracks' boxes overlap, the detector may see one person for two, or two for one."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from touchline.core.domain.boxes import centres
from touchline.core.tracking.team.filling import Paths, fill
from touchline.core.tracking.team.looks import Look, Looks
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings, nearest

_TWIN_CLOSE, _TWIN_BOTH_SEEN = 0.75, 0.4
_TOUCHING = 1.4
_OVERLAPPING = 0.8
_TRUSTED = 0.9
_SPELL_SECONDS = 0.16
_EXCHANGE = 6.0  # log odds
_MOMENT_SECONDS = 0.8
_LEAST_MURK = 1e-4


class Neighbours(NamedTuple):
    """Rows `a` and `b` of paths that are close in one frame, sorted by their pair of tracks and then by frame."""

    a: np.ndarray
    b: np.ndarray
    pair: np.ndarray
    frame: np.ndarray
    distance: np.ndarray
    """In widths and heights of their boxes."""


def neighbours(paths: Paths, within: float) -> Neighbours:
    middle = centres(paths.box)
    found = nearest(middle, paths.frame, middle, paths.frame, 4)
    a, rank = np.nonzero((found >= 0) & (paths.track[found] > paths.track[:, None]))
    b = found[a, rank]
    # By each track's mean size, since someone half hidden has a small box.
    size = np.column_stack([np.bincount(paths.track, side) for side in paths.box[:, 2:].T])[paths.track]
    size = np.maximum(size / np.bincount(paths.track)[paths.track, None], paths.box[:, 2:])
    distance = np.linalg.norm((middle[a] - middle[b]) / (size[a] + size[b]) * 2, axis=1)
    pair = paths.track[a] * (paths.track[-1] + 1) + paths.track[b]
    close = np.flatnonzero(distance < within)
    close = close[np.lexsort((paths.frame[a[close]], pair[close]))]
    return Neighbours(a[close], b[close], pair[close], paths.frame[a[close]], distance[close])


def merge_twins(seen: Sightings, tracks: Pieces) -> Pieces:
    """Two tracks that stay together for as long as both last, and take turns or hand over, are one person's."""
    paths = fill(seen, tracks)
    near = neighbours(paths, _TOUCHING)
    _, first, pair, together = np.unique(near.pair, return_index=True, return_inverse=True, return_counts=True)
    a, b = paths.track[near.a[first]], paths.track[near.b[first]]
    begins, ends = tracks.first[[a, b]], tracks.last[[a, b]]
    both_last = 1 + seen.frame[ends].min(axis=0) - seen.frame[begins].max(axis=0)
    both_seen = np.bincount(pair, (paths.source[near.a] >= 0) & (paths.source[near.b] >= 0), len(first))
    take_turns = both_seen * seen.interval * seen.scene.fps < _TWIN_BOTH_SEEN * together
    # Nobody appears in mid-picture at the very place where someone else is about to vanish.
    hand_over = np.diff(seen.time[begins], axis=0)[0] * np.diff(seen.time[ends], axis=0)[0] > 0
    hand_over &= (both_last < seen.scene.fps) & ~seen.at_edge[begins.max(axis=0)] & ~seen.at_edge[ends.min(axis=0)]
    twins = (together > _TWIN_CLOSE * both_last) & (take_turns | hand_over)
    # A short track that lies between two people must not join them.
    partners = np.bincount(np.r_[a[twins], b[twins]], minlength=len(tracks))
    twins &= partners[np.where(tracks.sizes[a] < tracks.sizes[b], a, b)] == 1
    merged = tracks.join(a[twins], b[twins])
    order = np.lexsort((-seen.score[merged.rows], seen.frame[merged.rows], merged.owner))
    rows, owner = merged.rows[order], merged.owner[order]
    best = np.r_[True, (np.diff(owner) > 0) | (np.diff(seen.frame[rows]) > 0)]
    return Pieces.labelled(rows[best], owner[best])


def exchange_mistaken(seen: Sightings, tracks: Pieces, looks: Looks) -> Pieces:
    """Hand detections over to the neighbouring track for each spell in which they plainly look like its person."""
    paths = fill(seen, tracks)
    near = neighbours(paths, _TOUCHING)
    spell = np.cumsum((np.diff(near.pair, prepend=-1) != 0) | (np.diff(near.frame, prepend=-1) > 1))
    reach = round(_SPELL_SECONDS * seen.scene.fps)
    odds = np.zeros(len(spell) + reach * (spell.max(initial=0) + 1))
    spaced = np.arange(len(spell)) + reach * spell
    odds[spaced] = _mistaken(seen, tracks, looks, paths, near)
    odds = median_filter(odds, 2 * reach + 1, mode="constant")[spaced]
    source, moved = paths.source.copy(), np.zeros(len(paths.source), bool)
    for index in np.flatnonzero(odds > _EXCHANGE)[np.argsort(-odds[odds > _EXCHANGE], kind="stable")]:
        both = [near.a[index], near.b[index]]
        if not moved[both].any():
            source[both], moved[both] = source[both[::-1]], True
    exchanged = Pieces.labelled(source[source >= 0], paths.track[source >= 0])
    return exchanged if len(exchanged) == len(tracks) else tracks


def murky_moments(seen: Sightings, tracks: Pieces, looks: Looks) -> tuple[np.ndarray, ...]:
    """Two tracks, a frame, and the seconds about it for which their boxes overlap, are weak and look mixed up."""
    paths = fill(seen, tracks)
    near = neighbours(paths, _TOUCHING)
    trust = np.where(paths.source >= 0, seen.score[paths.source] / (1 + seen.repeated[paths.source]), 0)
    murk = (
        np.exp(-((near.distance / _OVERLAPPING) ** 2)) * (1 - _TRUSTED * trust[near.a]) * (1 - _TRUSTED * trust[near.b])
    )
    murk *= expit(_mistaken(seen, tracks, looks, paths, near) / 3) / seen.scene.fps
    # Pairs lie end to end on one clock, so that a sliding window never holds two of them.
    half = max(1, round(_MOMENT_SECONDS * seen.scene.fps / 2))
    clock = near.pair * (paths.frame.max() + 4 * half) + near.frame
    sums = np.append(0, np.cumsum(murk))
    lows, highs = np.searchsorted(clock, clock - half), np.searchsorted(clock, clock + half, "right")
    moments = np.append(0, np.cumsum(murk * near.frame))
    seconds = sums[highs] - sums[lows]
    some = seconds > _LEAST_MURK
    frame = ((moments[highs] - moments[lows])[some] / seconds[some]).round().astype(int)
    return paths.track[near.a[some]], paths.track[near.b[some]], frame, seconds[some]


def _mistaken(seen: Sightings, tracks: Pieces, looks: Looks, paths: Paths, near: Neighbours) -> np.ndarray:
    """For each of `near`, the log odds by their looks that the two detections are on each other's tracks."""
    usual = looks.of(seen, tracks)
    odds = np.zeros(len(near.a))
    for own, other in ((near.a, near.b), (near.b, near.a)):
        rows = paths.source[own]
        look = Look(looks.project(seen.appearance[rows]), np.ones(len(rows)))
        fits = [looks.alike(look, usual.take(paths.track[side])) for side in (other, own)]
        odds += np.where(rows >= 0, fits[0] - fits[1], 0)
    return odds
