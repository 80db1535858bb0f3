"""Whether boxes lie on people, told without a detector: a person's box is busier than the places beside it."""

import cv2
import numpy as np

from touchline.core.domain.tracks import Tracks
from touchline.core.video.source import Video

# Right boxes beat about nine in ten of the places beside them, and another camera's boxes half of them.
_CLEARLY_ON_PEOPLE = 0.75
_ABOUT_CHANCE = 0.65
_FEWEST_BOXES = 30
_MOST_BOXES_A_FRAME = 60
_SHARES_OF_THE_CLIP = (0, 0.2, 0.4, 0.6, 0.8, 0.1, 0.3, 0.5, 0.7, 0.9)
_STEPS_ASIDE = (-3, -2, -1, 1, 2, 3)
_PATCH = (12, 12)
_BLANK_FRAME = 2.0


def boxes_miss_people(video: Video, tracks: Tracks) -> bool:
    """False also where there is too little to go on. Boxes that fit cost a frame or two, and others up to ten."""
    people = tracks.people().between(0, video.frame_count).table.filter(ignore=False).drop_nulls("left")
    frames = people["frame"].unique().sort()
    wins: list[float] = []
    for share in _SHARES_OF_THE_CLIP[: len(frames)]:
        frame = frames[int(share * len(frames))]
        wins += _wins(video.frame(frame), Tracks(people.filter(frame=frame)).boxes())
        if len(wins) >= _FEWEST_BOXES / 3 and np.mean(wins) >= _CLEARLY_ON_PEOPLE:
            return False
    return len(wins) >= _FEWEST_BOXES and bool(np.mean(wins) < _ABOUT_CHANCE)


def _wins(image: np.ndarray, boxes: np.ndarray) -> list[float]:
    """For each box, the share of the empty places beside it that it beats. A tie counts half."""
    if _contrast(image) < _BLANK_FRAME:
        return []
    height, width = image.shape[:2]
    corners = np.rint(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])).astype(int)
    corners = corners.clip(0, (width, height, width, height))
    corners = corners[(corners[:, 2:] > corners[:, :2]).all(axis=1)]
    taken = np.zeros((height, width), bool)
    for left, top, right, bottom in corners:
        taken[top:bottom, left:right] = True
    wins = []
    for left, top, right, bottom in corners[:_MOST_BOXES_A_FRAME]:
        shifts = (step * (right - left) for step in _STEPS_ASIDE)
        places = [np.s_[top:bottom, left + s : right + s] for s in shifts if left + s >= 0 and right + s <= width]
        beside = np.array([_contrast(image[place]) for place in places if taken[place].mean() < 0.1])
        if len(beside):
            own = _contrast(image[top:bottom, left:right])
            wins.append(float(np.mean(np.sign(own - beside) + 1) / 2))
    return wins


def _contrast(image: np.ndarray) -> float:
    """The spread of colour once grain is averaged away."""
    return float(cv2.resize(image, _PATCH, interpolation=cv2.INTER_AREA).std(axis=(0, 1)).sum())
