"""Single-object tracking: scoring speed, both followers' accuracy and speed, and the side view beside plain SAM 2.1."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from touchline.core.bench.clips import LabelledClip, labelled_clips
from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, timed
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import View
from touchline.core.domain.target import Target
from touchline.core.following.benchmark import score_folder
from touchline.core.following.follow import FOLLOWERS, SAM_MODEL, follow, load_follower
from touchline.core.formats.sot_boxes import write_result
from touchline.core.formats.sot_datasets import read_sot_dataset
from touchline.core.metrics.sot import evaluate
from touchline.core.simulation.film import simulate_film
from touchline.core.video.source import open_video

_SIDE_FRAMES = 20
_SIDE_EVERY = 6
"""Every sixth player is followed."""


def run(data: Path | None, progress: Progress) -> list[Results]:
    results = [scoring_speed(), fast_speed()]
    if data and (data / "sot" / "sequences").is_dir():
        results.append(on_sequences(data / "sot" / "sequences", portion(progress, 0.05, 0.3)))
    else:
        results.append(Results("Following on OTB", {}, ("Not measured: it needs sot/sequences in the data folder.",)))
    side = next((clip for clip in labelled_clips(data) if clip.view is View.SIDE), None)
    if side is None:
        return [*results, Results("Beside plain SAM 2.1", {}, ("Not measured: it needs a labelled side view.",))]
    return [*results, beside_plain_sam(side, portion(progress, 0.3, 1))]


def scoring_speed() -> Results:
    rows: dict[str, dict[str, Any]] = {}
    for sequences in (120, 1200):
        with TemporaryDirectory() as name:
            folder, random = Path(name), np.random.default_rng(0)
            boxes = random.uniform(20, 200, (664, 4))
            for kind, own in (("anno", boxes), ("results", boxes + random.normal(0, 2, boxes.shape))):
                write_result(first := folder / kind / "0.txt", own)
                for number in range(1, sequences):
                    first.with_stem(str(number)).write_bytes(first.read_bytes())
            paths = folder, folder / "results"
            rows[f"{sequences} sequences"] = {
                "Python s": timed(partial(score_folder, *paths))[1],
                "command s": timed(partial(touchline, "score", "sot", *paths))[1],
            }
    return Results("Scoring made-up results of AVisT's size, and ten times that", rows)


def fast_speed() -> Results:
    rows: dict[str, dict[str, Any]] = {}
    film = simulate_film("soccer", "side", 40)
    box = film.truth.people().boxes()[0]
    with TemporaryDirectory() as name:
        film.write(path := Path(name) / "film.mp4")
        video = open_video(path)
        for frames in (100, 1000):
            options = "--box", ",".join(map(str, box)), "--out", path.with_suffix(".txt"), "--stop", frames
            rows[f"{frames} frames"] = {
                "Python s": timed(partial(follow, video, [box], load_follower("fast"), 0, frames))[1],
                "command s": timed(partial(touchline, "follow", path, "--tracker", "fast", *options))[1],
            }
    return Results(f"The fast follower on a simulated {video.width}x{video.height} clip", rows)


def on_sequences(folder: Path, progress: Progress) -> Results:
    sequences = [one for one in read_sot_dataset(folder).sequences if one.frames]
    rows: dict[str, dict[str, Any]] = {}
    for place, name in enumerate(FOLLOWERS):
        starter, scores, seconds = load_follower(name), {}, 0.0
        for one in sequences:
            progress(place / len(FOLLOWERS), f"{name} on {one.name}")
            video, stop = open_video(one.frames or folder), one.start + len(one.target)
            (result,), taken = timed(partial(follow, video, one.target.boxes[:1], starter, one.start, stop))
            scores[one.name], seconds = _auc(result.boxes, one.target), seconds + taken
        rate = sum(len(one.target) for one in sequences) / seconds
        rows[name] = scores | {"mean AUC": float(np.mean(list(scores.values()))), "frames/s": rate}
    return Results("Following on OTB", rows, ("Reading the frames is timed; loading the model is not.",))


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
    scores = [_auc(*pair) for pair in zip(results, targets, strict=True)]
    yield from ((f"player {track}", score) for track, score in zip(tracks, scores, strict=True))
    yield "mean AUC", float(np.mean(scores))
    yield "s a player and frame", seconds / len(tracks) / _SIDE_FRAMES


def _auc(boxes: np.ndarray, target: Target) -> float:
    return evaluate(boxes, target).scores()["AUC"]
