"""The one ball in play: the best path through all the candidates."""

import numpy as np

from touchline.core.domain.boxes import centres
from touchline.core.tracking.team.filling import Paths, fill
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings, nearest

_CANDIDATES = 6  # a frame
_LONGEST_GAP = 1.5  # seconds
_KICK = 7.0  # body sizes a second: the spread of the change in velocity at a touch
_SWERVE = 8.0  # body sizes a second squared, between touches
_TOUCH = 2.0  # log odds against a touch on any one step
_RESTART = 8.0  # log odds against finding the ball afresh somewhere else
_RATE = 25.0  # independent sightings a second
_REST_SECONDS = (-4.0, -3.0, -2.2, -1.5, 1.5, 2.2, 3.0, 4.0)


def follow_ball(balls: Sightings, people: Paths) -> Paths:
    """`people` are the tracks in play, which give the scale and show where the game is."""
    body, to_player = _nearest_player(balls, people)
    worth = _worth(balls, body, to_player) * balls.interval * _RATE
    order = np.lexsort((-worth, balls.frame))
    rank = np.arange(len(order)) - np.searchsorted(balls.frame, balls.frame[order])
    rows = np.sort(order[(rank < _CANDIDATES) & (worth[order] > 0)])
    if not len(rows):
        return fill(balls, Pieces.labelled(rows, rows))
    path, restarts = _best_path(balls, rows, worth[rows], body[rows])
    paths = fill(balls, Pieces.labelled(rows[path], np.cumsum(restarts)))
    return paths._replace(track=np.zeros_like(paths.track))


def _nearest_player(balls: Sightings, people: Paths) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, the pixels in a body size there, and the body sizes to the nearest person."""
    guessed = 6 * balls.body
    if not len(people.frame):
        return guessed, np.zeros(len(balls))
    middle = centres(people.box)
    found = nearest(balls.centre, balls.frame, middle, people.frame, 1)[:, 0]
    body = np.where(found >= 0, people.box[found, 3], guessed)
    return body, np.where(found >= 0, np.linalg.norm(middle[found] - balls.centre, axis=1) / body, 0)


def _worth(balls: Sightings, body: np.ndarray, to_player: np.ndarray) -> np.ndarray:
    """The log odds that each candidate adds to a path. Spots and spare balls lie still with nobody near."""
    frames = np.unique(balls.frame)
    resting = np.zeros(len(balls))
    for seconds in _REST_SECONDS:
        then = frames[np.searchsorted(frames, balls.frame + seconds * balls.scene.fps).clip(0, len(frames) - 1)]
        place = balls.camera.show(balls.ray, then)
        found = nearest(place, then, balls.centre, balls.frame, 1)[:, 0]
        same = np.linalg.norm(balls.centre[found] - place, axis=1) < np.maximum(0.15 * body, 0.5 * balls.body)
        resting += same & (np.abs(then - balls.frame) > 0.7 * abs(seconds) * balls.scene.fps)
    alone = np.clip(to_player - 1, 0, 3) / 3
    idle, remote = np.minimum(resting, 2) * (0.3 + 1.5 * alone), np.clip(to_player / 10 - 0.5, 0, 4)
    return 0.2 + 3 * balls.raw_score.clip(0, 1) - idle - remote


def _best_path(
    balls: Sightings, rows: np.ndarray, worth: np.ndarray, body: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi, with each candidate keeping the velocity of its best past. Gives entries of `rows`, and the restarts."""
    frame, time, shot, centre, ray = (
        part[rows] for part in (balls.frame, balls.time, balls.shot, balls.centre, balls.ray)
    )
    total, previous = np.zeros(len(rows)), np.full(len(rows), -1)
    velocity, restarted = np.zeros((len(rows), 2)), np.ones(len(rows), bool)
    starts = np.flatnonzero(np.diff(frame, prepend=-1))
    oldest = np.maximum(np.searchsorted(time, time[starts] - _LONGEST_GAP), np.searchsorted(shot, shot[starts]))
    leader = -1
    for first, stop, since in zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], oldest.tolist(), strict=True):
        now, past = slice(first, stop), slice(since, first)
        total[now], previous[now] = (total[leader] if leader >= 0 else 0) - _RESTART, leader
        if since < first:
            seconds = time[first] - time[past]
            moved = (centre[now, None] - balls.camera.show(ray[past], frame[first])) / body[now, None, None]
            miss = ((moved - velocity[past] * seconds[:, None]) ** 2).sum(axis=2)
            rolling, kicked = 0.004 + (_SWERVE * seconds**2) ** 2, 0.004 + (_KICK * seconds) ** 2
            price = np.minimum(miss / rolling / 2, _TOUCH + miss / kicked / 2) + np.log(seconds / balls.interval)
            reached = total[past] - price
            best = reached.argmax(axis=1)
            each = np.arange(stop - first)
            better = reached[each, best] > total[now]
            total[now] = np.maximum(reached[each, best], total[now])
            previous[now], restarted[now] = np.where(better, since + best, leader), ~better
            velocity[now] = moved[each, best] / seconds[best, None] * better[:, None]
        total[now] += worth[now]
        front = first + int(total[now].argmax())
        if total[front] > (total[leader] if leader >= 0 else 0):
            leader = front
    path = []
    while leader >= 0:
        path.append(leader)
        leader = previous[leader]
    chosen = np.array(path[::-1], int)
    return chosen, restarted[chosen]
