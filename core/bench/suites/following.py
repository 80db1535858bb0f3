"""Single-object tracking: the speed of scoring, and both followers' accuracy and speed."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, not_measured, timed
from touchline.core.domain.progress import Progress, portion
from touchline.core.following.benchmark import score_folder
from touchline.core.following.follow import FOLLOWERS, follow, load_follower
from touchline.core.formats.sot_boxes import write_result
from touchline.core.formats.sot_datasets import read_sot_dataset
from touchline.core.metrics.sot import evaluate
from touchline.core.video.source import open_video


def run(data: Path | None, progress: Progress) -> list[Results]:
    if data is None or not (folder := data / "sot" / "sequences").is_dir():
        return [scoring_speed(), not_measured("Following on OTB", "sot/sequences")]
    return [scoring_speed(), on_sequences(folder, portion(progress, 0.1, 1))]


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


def on_sequences(folder: Path, progress: Progress) -> Results:
    sequences = [one for one in read_sot_dataset(folder).sequences if one.frames]
    rows: dict[str, dict[str, Any]] = {}
    for place, name in enumerate(FOLLOWERS):
        starter, scores, seconds = load_follower(name), {}, 0.0
        for one in sequences:
            progress(place / len(FOLLOWERS), f"{name} on {one.name}")
            video, stop = open_video(one.frames or folder), one.start + len(one.target)
            (result,), taken = timed(partial(follow, video, one.target.boxes[:1], starter, one.start, stop))
            scores[one.name], seconds = evaluate(result.boxes, one.target).scores()["AUC"], seconds + taken
        rate = sum(len(one.target) for one in sequences) / seconds
        rows[name] = scores | {"mean AUC": float(np.mean(list(scores.values()))), "frames/s": rate}
    return Results("Following on OTB", rows, ("Reading the frames is timed; loading the model is not.",))
