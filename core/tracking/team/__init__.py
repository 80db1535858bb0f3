"""The team tracker. It looks at a whole stretch at once; docs/tracking.md describes its stages."""

from dataclasses import replace

import numpy as np
import polars as pl

from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, KIND, Tracks
from touchline.core.tracking.base import Doubt, Observations, Scene, Tracking
from touchline.core.tracking.team import doubts
from touchline.core.tracking.team.ball import follow_ball
from touchline.core.tracking.team.camera_path import CameraPath
from touchline.core.tracking.team.casting import NO_TEAM, Cast
from touchline.core.tracking.team.cuts import corrected_steps
from touchline.core.tracking.team.filling import Paths, fill, smooth
from touchline.core.tracking.team.parts import EVERY_PART, Part
from touchline.core.tracking.team.people import identify
from touchline.core.tracking.team.sightings import Sightings


def track(observations: Observations, scene: Scene, parts: Part = EVERY_PART) -> Tracking:
    """IDs count from 1: the lighter team, the darker team, the referees, and last the ball."""
    if not len(observations.detections):
        return Tracking(Tracks.empty())
    steps = observations.camera
    if Part.CAMERA not in parts:
        steps = np.where(np.isnan(steps), steps, np.eye(3))
    seen = _sightings(observations, scene, CameraPath(steps), ball=False)
    if len(seen) and not np.array_equal(corrected := corrected_steps(seen, steps), steps, equal_nan=True):
        seen = replace(seen, camera=CameraPath(corrected))
    balls = _sightings(observations, scene, seen.camera, ball=True)
    found: list[Tracks] = []
    ranked: tuple[Doubt, ...] = ()
    paths, ball_id = Paths(*np.empty((4, 0), int)), 1
    if len(seen) and (people := identify(seen, parts)):
        paths = fill(seen, people.tracks)
        if Part.SMOOTHING in parts:
            paths = smooth(seen, paths)
        if Part.FILLING not in parts:
            paths = paths.take(paths.source >= 0)
        kind, team = people.cast
        order = np.lexsort((people.tracks.first, kind != Kind.GOALKEEPER, team, team == NO_TEAM))
        ids, ball_id = np.argsort(order) + 1, len(order) + 1
        found.append(_table(seen, paths, ids, people.cast))
        ranked = doubts.rank(seen, people.tracks, ids, people.close_calls)
    if len(balls):
        ball = Cast(np.array([Kind.BALL.value]), np.array([NO_TEAM]))
        found.append(_table(balls, follow_ball(balls, paths), np.array([ball_id]), ball))
    return Tracking(Tracks.concat(found), ranked)


def _sightings(observations: Observations, scene: Scene, camera: CameraPath, ball: bool) -> Sightings:
    table = observations.detections.table
    usable = pl.all_horizontal(pl.col(BOX).is_finite()) & (pl.min_horizontal("width", "height") >= 1)
    wanted = table.select((usable & ((pl.col("kind") == Kind.BALL.value) == ball)).fill_null(False)).to_series()
    table = table.filter(wanted)
    return Sightings(
        frame=table["frame"].to_numpy().astype(int) - observations.start,
        box=table.select(BOX).to_numpy(order="c"),
        raw_score=table["score"].fill_null(1).to_numpy(),
        appearance=observations.appearance[wanted.to_numpy()],
        camera=camera,
        scene=scene,
        start=observations.start,
    )


def _table(seen: Sightings, paths: Paths, ids: np.ndarray, cast: Cast) -> Tracks:
    filled = paths.source < 0
    return Tracks.of(
        frame=seen.start + paths.frame,
        track=ids[paths.track],
        kind=pl.Series(cast.kind.tolist(), dtype=KIND).gather(paths.track),
        team=pl.Series(cast.team).replace(NO_TEAM, None).gather(paths.track),
        **dict(zip(BOX, paths.box.T, strict=True)),
        score=np.where(filled, np.nan, seen.raw_score[paths.source]),
        filled=filled,
    )
