"""Following targets through frames, with either follower."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np

from touchline.core.detection.devices import choose_device, visible_gpus
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.target import spans
from touchline.core.following.base import Follower
from touchline.core.video.source import Video

SAM_MODEL = "facebook/sam2.1-hiera-tiny"
FollowerName = Literal["accurate", "fast"]
FOLLOWERS: tuple[FollowerName, ...] = get_args(FollowerName)
Starter = Callable[[np.ndarray, np.ndarray], Follower]
_LEAST_SIDE = 2


@dataclass(frozen=True, eq=False)
class Followed:
    boxes: np.ndarray
    """A row for each frame, the first included; zeros while the target is lost."""
    confidence: np.ndarray

    @property
    def lost(self) -> list[tuple[int, int]]:
        return spans(self.boxes[:, 2] == 0)


def default_follower(device: str | None = None) -> FollowerName:
    """The accurate one where there is a GPU to run it in real time."""
    return "accurate" if (device or ("cuda" if visible_gpus() else "cpu")) != "cpu" else "fast"


def load_follower(name: str, model: str = SAM_MODEL, device: str | None = None) -> Starter:
    if name == "fast":
        from touchline.core.following.fast import FastFollower

        return FastFollower
    from touchline.core.following.accurate import AccurateFollower
    from touchline.core.following.sam import load_sam

    return partial(AccurateFollower, sam=load_sam(model, choose_device(device)))


def box_in_frame(box: Iterable[float], width: int, height: int) -> np.ndarray:
    """The part of a first box that lies in the picture."""
    given = np.array(list(box), float)
    if np.isfinite(given).all():
        corner = np.maximum(given[:2], 0)
        size = np.minimum(given[:2] + given[2:], (width, height)) - corner
        if (size >= _LEAST_SIDE).all():
            return np.concatenate([corner, size])
    raise TouchlineError(
        f"The box {','.join(f'{value:g}' for value in given)} must cover at least {_LEAST_SIDE} by {_LEAST_SIDE} "
        f"pixels of the {width}x{height} picture. Its numbers are left, top, width and height."
    )


def frame_range(video: Video, start: int, stop: int | None) -> tuple[int, int]:
    if not 0 <= start < video.frame_count:
        raise TouchlineError(f"{video.path} has no frame {start}; its frames are 0 to {video.frame_count - 1}.")
    if stop is not None and stop <= start:
        raise TouchlineError(f"The range from frame {start} up to frame {stop} is empty.")
    return start, min(stop or video.frame_count, video.frame_count)


def follow(
    video: Video,
    boxes: Iterable[Iterable[float]],
    starter: Starter,
    start: int = 0,
    stop: int | None = None,
    progress: Progress = silent,
    first: np.ndarray | None = None,
) -> list[Followed]:
    """Follow each of the boxes on frame `start`. The targets share the decoding, and know nothing of each other.

    `first` is a picture to learn the targets from in place of that frame.
    """
    start, stop = frame_range(video, start, stop)
    first_boxes = [box_in_frame(box, video.width, video.height) for box in boxes]
    frames = video.frames(start, stop)
    opening = next(frames)
    followers = [starter(opening if first is None else first, box) for box in first_boxes]
    results = [Followed(np.zeros((stop - start, 4)), np.zeros(stop - start)) for _ in followers]
    for result, box in zip(results, first_boxes, strict=True):
        result.boxes[0], result.confidence[0] = box, 1
    for index, frame in enumerate(frames, 1):
        progress(index / (stop - start), "Following")
        for follower, result in zip(followers, results, strict=True):
            if sighting := follower.update(frame):
                result.boxes[index], result.confidence[index] = sighting.box, sighting.confidence
    return results
