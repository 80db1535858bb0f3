"""The team tracker beside both baselines, what each of its parts is worth, and how it stands up to other footage."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from touchline.core.bench.clips import LabelledClip, labelled_clips
from touchline.core.bench.results import Results, Row, not_measured, timed
from touchline.core.bench.retakes import Take
from touchline.core.bench.tracking_checks import BALL_PIXELS, QUEUE_LENGTH, ball_found, switches_queued, teams_right
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Kind
from touchline.core.metrics.mot.protocol import Evaluation, score_people
from touchline.core.pitch.calibrate import calibrate
from touchline.core.tracking.base import Observations, Scene, Tracking
from touchline.core.tracking.observe import Survey, observe
from touchline.core.tracking.registry import TRACKERS, load_tracker, tracker_title
from touchline.core.tracking.team import track
from touchline.core.tracking.team.parts import EVERY_PART, Part

_Takes = dict[LabelledClip, Take]
_RETAKES: dict[str, Callable[[Take], Take]] = {
    "played backwards": Take.backwards,
    "half the frame rate": Take.slowed,
    "a fifth of the frame rate": partial(Take.slowed, every=5),
    "a seventh cut out": Take.cut,
    "detections without scores": Take.without_scores,
}


class _Figures(NamedTuple):
    hota: float
    switches: int
    ids: int
    queued: int


def run(data: Path | None, progress: Progress) -> list[Results]:
    if not (clips := labelled_clips(data)):
        return [not_measured("Tracking", "labelled sequences under clips/")]
    takes = {}
    with TemporaryDirectory() as models:
        for place, clip in enumerate(clips):
            report = portion(progress, 0.8 * place / len(clips), 0.8 * (place + 1) / len(clips))
            takes[clip] = take_of(clip, observe(Survey(clip.video, model_cache=Path(models)), progress=report))
    progress(0.8, "Tracking")
    return tables(takes)


def take_of(clip: LabelledClip, observations: Observations) -> Take:
    video = clip.video
    calibration = calibrate(video, clip.pitch, clip.keypoints) if clip.keypoints else None
    scene = Scene(video.width, video.height, float(video.fps), clip.pitch, calibration)
    return Take(observations, scene, clip.truth)


def tables(takes: _Takes) -> list[Results]:
    return [_beside_baselines(takes), _beyond_hota(takes), _ablation(takes), _retakes(takes), _speed(takes)]


def evaluate(clip: LabelledClip, take: Take, tracking: Tracking) -> Evaluation:
    return score_people(take.truth, tracking.tracks, clip.matching, clip.labels_referees)


def _beside_baselines(takes: _Takes) -> Results:
    rows: dict[str, Row] = {}
    for clip, take in takes.items():
        for name in TRACKERS:
            scores = evaluate(clip, take, load_tracker(name)(take.observations, take.scene))
            rows[f"{clip.name}, {tracker_title(name)}"] = {
                "matching": clip.matching,
                **{key: scores.summary[key] for key in ("HOTA", "DetA", "AssA", "IDF1", "IDSW")},
                "IDs": len(scores.prediction.ids()),
            }
    note = (
        "People only, on the same default detections. Where referees are not labelled, tracks so called are left out."
    )
    return Results("Trackers", rows, (note,))


def _beyond_hota(takes: _Takes) -> Results:
    rows: dict[str, Row] = {}
    for clip, take in takes.items():
        tracking = track(take.observations, take.scene)
        scored = evaluate(clip, take, tracking).scored
        rows[clip.name] = {
            "referees": len(tracking.tracks.of_kinds([Kind.REFEREE]).ids()),
            "team right": teams_right(scored),
            # The ball was erased from the TeamTrack footage, though not from its labels.
            "ball found": ball_found(take.truth, tracking.tracks) if clip.labels_referees else None,
            "IDSW": scored.summary["IDSW"],
            "of them queued": switches_queued(scored, tracking.doubts, take.scene.fps),
        }
    notes = (
        f"The ball is found if it is within {BALL_PIXELS} px.",
        f"A switch is queued if one of the first {QUEUE_LENGTH} doubts names both its IDs within half a second.",
    )
    return Results("Teams, ball and review queue", rows, notes)


def _ablation(takes: _Takes) -> Results:
    variants = {"everything": EVERY_PART} | {f"no {str(part.name).lower().replace('_', ' ')}": ~part for part in Part}
    harder = {name: _retaken(takes, name) for name in ("a seventh cut out", "a fifth of the frame rate")}
    rows: dict[str, Row] = {}
    for name, parts in variants.items():
        rows[name] = {clip.name: _cell([figures]) for clip, figures in zip(takes, _figures(takes, parts), strict=True)}
        rows[name] |= {title: _cell(_figures(retaken, parts)) for title, retaken in harder.items()}
    return Results("Ablation: HOTA / ID switches / IDs", rows, ("The last two columns are over all the clips.",))


def _retakes(takes: _Takes) -> Results:
    rows: dict[str, Row] = {}
    for name in _RETAKES:
        figures = _figures(_retaken(takes, name), EVERY_PART)
        rows[name] = {clip.name: _cell([own]) for clip, own in zip(takes, figures, strict=True)}
        rows[name]["queued"] = f"{sum(own.queued for own in figures)} of {sum(own.switches for own in figures)}"
    return Results("Changed footage: HOTA / ID switches / IDs", rows)


def _retaken(takes: _Takes, name: str) -> _Takes:
    return {clip: _RETAKES[name](take) for clip, take in takes.items()}


def _figures(takes: _Takes, parts: Part) -> list[_Figures]:
    found = []
    for clip, take in takes.items():
        tracking = track(take.observations, take.scene, parts)
        scores = evaluate(clip, take, tracking)
        queued = switches_queued(scores.scored, tracking.doubts, take.scene.fps)
        found.append(
            _Figures(scores.summary["HOTA"], int(scores.summary["IDSW"]), len(scores.prediction.ids()), queued)
        )
    return found


def _cell(figures: list[_Figures]) -> str:
    hota, switches, ids, _ = map(sum, zip(*figures, strict=True))
    return f"{hota / len(figures):.1f} / {switches} / {ids}"


def _speed(takes: _Takes) -> Results:
    rows: dict[str, Row] = {}
    for clip, take in takes.items():
        once, scene = take.observations, replace(take.scene, calibration=None)
        repeats = [
            replace(
                once,
                start=start,
                stop=start + once.stop,
                detections=once.detections.with_columns(pl.col("frame") + start),
            )
            for start in range(0, 10 * once.stop, once.stop)
        ]
        rows[clip.name] = {
            "detections": len(once.detections),
            "seconds": timed(partial(track, once, scene))[1],
            "ten times as long": timed(partial(track, Observations.concat(repeats), scene))[1],
        }
    return Results("The team tracker alone", rows, ("The long-clips suite times the command line and a whole match.",))
