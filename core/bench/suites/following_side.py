"""Single players of the side view, followed beside plain SAM 2.1. Plain SAM takes minutes on a CPU."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from touchline.core.bench.clips import LabelledClip, labelled_clips
from touchline.core.bench.results import Results, timed
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import View
from touchline.core.domain.target import Target
from touchline.core.following.follow import FOLLOWERS, SAM_MODEL, follow, load_follower
from touchline.core.metrics.sot import evaluate

_SIDE_FRAMES = 16
_SIDE_EVERY = 6
"""Every sixth player is followed."""


def run(data: Path | None, progress: Progress) -> list[Results]:
    side = next((clip for clip in labelled_clips(data) if clip.view is View.SIDE), None)
    if side is None:
        return [Results("Beside plain SAM 2.1", {}, ("Not measured: it needs a labelled side view.",))]
    return [beside_plain_sam(side, progress)]


def beside_plain_sam(clip: LabelledClip, progress: Progress) -> Results:
    import torch

    from touchline.core.bench.plain_sam import plain_sam

    tracks = clip.truth.between(0, 1).people().ids()[::_SIDE_EVERY]
    targets = [Target.of(clip.truth, track, 0, _SIDE_FRAMES) for track in tracks]
    first = np.array([target.boxes[0] for target in targets])
    progress(0, "plain SAM 2.1")
    frames = clip.video.frames(0, _SIDE_FRAMES)
    plain, seconds = timed(lambda: np.stack(list(plain_sam(frames, first, SAM_MODEL, torch.bfloat16)), axis=1))
    rows: dict[str, dict[str, Any]] = {"plain SAM 2.1": dict(_row(tracks, targets, list(plain), seconds))}
    for name in FOLLOWERS:
        progress(0.9, name)
        results, seconds = timed(partial(follow, clip.video, first, load_follower(name, device="cpu"), 0, _SIDE_FRAMES))
        rows[name] = dict(_row(tracks, targets, [result.boxes for result in results], seconds))
    note = f"The first {_SIDE_FRAMES} frames, on the CPU. Plain SAM's players share one pass of image features."
    return Results(f"Single players of {clip.name} beside plain SAM 2.1", rows, (note,))


def _row(
    tracks: list[int], targets: list[Target], results: list[np.ndarray], seconds: float
) -> Iterator[tuple[str, float]]:
    scores = [evaluate(*pair).scores()["AUC"] for pair in zip(results, targets, strict=True)]
    yield from ((f"player {track}", score) for track, score in zip(tracks, scores, strict=True))
    yield "mean AUC", float(np.mean(scores))
    yield "s a player and frame", seconds / len(tracks) / _SIDE_FRAMES
