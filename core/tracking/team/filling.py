"""From a track's detections to its boxes on every frame: weak boxes taken in, short gaps filled, jitter smoothed."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from touchline.core.domain.boxes import centres, iou
from touchline.core.tracking.team.pieces import Pieces, ranges
from touchline.core.tracking.team.sightings import Sightings, nearest

LONGEST_FILL = 4.0  # seconds
_LONGEST_FILL_AT_EDGE = 0.4
_ADOPTION_IOU, _TAKEN_IOU = 0.4, 0.65
_LONGEST_PAUSE = 0.4  # seconds without a detection, beyond a track's end
_PLACE_SECONDS, _SIZE_SECONDS = 0.07, 0.06  # over which a clear box is smoothed
_STRAIGHT_SECONDS = 0.4  # after which a path across a gap has forgotten the velocity that it came in with


class Paths(NamedTuple):
    """A row for each track on each frame that it covers, track by track."""

    track: np.ndarray
    frame: np.ndarray
    box: np.ndarray
    source: np.ndarray
    """The detection behind each row; -1 where it is filled in."""

    def take(self, rows: np.ndarray) -> "Paths":
        return Paths(*(part[rows] for part in self))


def fill(seen: Sightings, tracks: Pieces) -> Paths:
    """Cross short gaps in a straight line on the ground, whatever the camera does meanwhile."""
    here, there = tracks.rows, tracks.rows.copy()
    there[tracks.continued] = tracks.rows[tracks.continued + 1]
    longest = np.where(seen.at_edge[here] & seen.at_edge[there], _LONGEST_FILL_AT_EDGE, LONGEST_FILL)
    gap = seen.frame[there] - seen.frame[here]
    short = (gap > 0) & (gap / seen.scene.fps <= longest + seen.interval) & (seen.shot[here] == seen.shot[there])
    span = np.where(short, gap, 1)
    entry, frame = ranges(seen.frame[here], seen.frame[here] + span)
    box, source = seen.box[here[entry]], here[entry]
    missing = np.flatnonzero(frame > seen.frame[source])
    a, b, when = here[entry[missing]], there[entry[missing]], frame[missing]
    share = ((when - seen.frame[a]) / (seen.frame[b] - seen.frame[a]))[:, None]
    from_a, from_b = (seen.camera.carry_boxes(seen.box[rows], seen.frame[rows], when) for rows in (a, b))
    box[missing], source[missing] = from_a + share * (from_b - from_a), -1
    middle = centres(box)
    in_picture = ((middle >= 0) & (middle <= (seen.scene.width, seen.scene.height))).all(axis=1)
    return Paths(tracks.owner[entry], frame, box, source).take(in_picture | (source >= 0))


def adopt(seen: Sightings, tracks: Pieces) -> Pieces:
    """Give each gap the unused detections, however weak, that lie along it."""
    spare = np.setdiff1d(np.arange(len(seen)), tracks.rows)
    paths = fill(seen, tracks)
    gaps = paths.take(paths.source < 0)
    if not len(spare) or not len(gaps.frame):
        return tracks
    found = nearest(centres(gaps.box), gaps.frame, seen.centre[spare], seen.frame[spare], 3)
    overlap = np.where(found >= 0, iou(gaps.box[:, None], seen.box[spare[found]]), 0)
    best = np.argsort(-overlap.max(axis=1), kind="stable")
    best = best[overlap[best].max(axis=1) > _ADOPTION_IOU]
    rows, first = np.unique(spare[found[best, overlap[best].argmax(axis=1)]], return_index=True)
    return Pieces.labelled(np.r_[tracks.rows, rows], np.r_[tracks.owner, gaps.track[best[first]]])


def extend(seen: Sightings, tracks: Pieces) -> Pieces:
    """Follow each track on from both its ends through unused detections, such as those of someone half hidden."""
    used = np.isin(np.arange(len(seen)), tracks.rows)
    rows, others = seen.touching(np.arange(len(seen)))
    free = ~used
    free[rows[used[others] & (iou(seen.box[rows], seen.box[others]) > _TAKEN_IOU)]] = False
    added, owners = [tracks.rows], [tracks.owner]
    reach = _LONGEST_PAUSE + seen.interval
    for direction, ends in ((1, tracks.last), (-1, tracks.first)):
        for track, row in enumerate(ends.tolist()):
            end = row
            while abs(seen.time[row] - seen.time[end]) < LONGEST_FILL:
                span = np.sort(seen.time[row] + direction * np.array([1e-6, reach]))
                near = np.arange(*np.searchsorted(seen.time, span))
                near = near[free[near] & (seen.shot[near] == seen.shot[row])]
                expected = seen.camera.carry_boxes(seen.box[row], seen.frame[row], seen.frame[near])
                expected[:, :2] += (expected[:, 2:] - seen.box[end, 2:]) / 2
                expected[:, 2:] = seen.box[end, 2:]
                overlap = iou(expected, seen.box[near])
                near, overlap = near[overlap > _ADOPTION_IOU], overlap[overlap > _ADOPTION_IOU]
                if not len(near):
                    break
                row = near[np.lexsort((-overlap, direction * seen.frame[near]))[0]]
                free[row] = False
                added.append(np.array([row]))
                owners.append(np.array([track]))
    return Pieces.labelled(np.concatenate(added), np.concatenate(owners))


def smooth(seen: Sightings, paths: Paths) -> Paths:
    """A smoothing spline through each track that trusts clear boxes most, and leaves the camera's own jolts in."""
    if len(paths.frame) < 3:
        return paths
    linked = (np.diff(paths.track) == 0) & (np.diff(paths.frame) == 1) & (np.diff(seen.camera.shot[paths.frame]) == 0)
    measures = _measures(paths.box)
    carried = _measures(seen.camera.carry_boxes(paths.box[:-1], paths.frame[:-1], paths.frame[1:]))
    camera = np.cumsum(np.vstack([np.zeros(4), np.where(linked[:, None], carried - measures[:-1], 0)]), axis=0)
    weight = np.where(paths.source >= 0, np.sqrt(seen.clarity[paths.source]) * seen.interval * seen.scene.fps, 1e-6)
    own, fps = measures - camera, seen.scene.fps
    middle = _spline(own[:, :2], weight, linked, _PLACE_SECONDS * fps, _STRAIGHT_SECONDS * fps) + camera[:, :2]
    size = np.exp(_spline(own[:, 2:], weight, linked, _SIZE_SECONDS * fps, _SIZE_SECONDS * fps) + camera[:, 2:])
    return paths._replace(box=np.hstack([middle - size / 2, size]))


def _measures(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([centres(boxes), np.log(np.maximum(boxes[:, 2:], 1e-3))])


def _spline(values: np.ndarray, weight: np.ndarray, linked: np.ndarray, width: float, slack: float) -> np.ndarray:
    """Least squares with a price on bending and a lesser one on stretching, both only where rows are `linked`."""
    bend, stretch = width**4 * (linked[:-1] & linked[1:]), width**4 / slack**2 * linked
    bands = np.zeros((3, len(values)))
    bands[0] = weight + np.convolve(bend, (1, 4, 1)) + np.convolve(stretch, (1, 1))
    bands[1, :-1] = np.convolve(bend, (-2, -2)) - stretch
    bands[2, :-2] = bend
    return solveh_banded(bands, values * weight[:, None], lower=True)
