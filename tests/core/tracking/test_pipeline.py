"""The baselines and the joining of stretches, on made-up observations."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from builders import walking_boxes

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking import appearance, pipeline
from touchline.core.tracking.base import Doubt, Observations, Scene, Tracking
from touchline.core.tracking.observe import chunk_spans
from touchline.core.tracking.registry import TRACKERS, load_tracker

SCENE = Scene(1920, 1080, 25, Pitch.standard(Sport.SOCCER))


def observed(tracks, frames, camera=None):
    detections = tracks.with_columns(track=-1, score=0.9)
    camera = np.tile(np.eye(3) if camera is None else camera, (frames, 1, 1))
    return Observations(0, frames, detections, np.zeros((len(tracks), appearance.SIZE), np.uint8), camera)


def in_chunks(observations):
    return (observations.between(*span) for span in chunk_spans(0, observations.stop, SCENE.fps))


@pytest.mark.parametrize("name", ["bytetrack", "botsort"])
def test_a_baseline_keeps_identities_over_empty_frames_whatever_ran_before(name):
    observations = observed(walking_boxes(40).where(~pl.col("frame").is_between(10, 14)), 45)
    first = load_tracker(name)(observations, SCENE).tracks
    load_tracker(name)(observed(walking_boxes(5, players=7), 5), SCENE)
    assert first.ids() == [1, 2, 3]
    assert len(first) == len(observations.detections)
    assert load_tracker(name)(observations, SCENE).tracks.table.equals(first.table)


@pytest.mark.parametrize("name", TRACKERS)
def test_a_clip_with_nobody_in_it_gives_no_tracks(name):
    assert not len(load_tracker(name)(observed(Tracks.empty(), 10), SCENE).tracks)


def test_botsort_uses_the_cached_camera_motion():
    panned = walking_boxes(20, players=1).with_columns(left=pl.col("left") + 30 * pl.col("frame"))
    observations = observed(panned, 20, np.array([[1, 0, 30], [0, 1, 0], [0, 0, 1.0]]))
    assert len(load_tracker("botsort")(observations, SCENE).tracks) == 20
    assert len(load_tracker("bytetrack")(observations, SCENE).tracks) < 5


def test_observations_survive_the_cache(tmp_path):
    observations = replace(observed(walking_boxes(30), 30), appearance=np.arange(90, dtype=np.uint8)[:, None])
    observations.between(10, 20).save(tmp_path / "chunk.npz")
    loaded = Observations.load(tmp_path / "chunk.npz")
    assert (loaded.start, loaded.stop, loaded.appearance[0, 0]) == (10, 20, 30)
    assert loaded.detections.table.equals(observations.detections.between(10, 20).table)


def test_identities_teams_and_doubts_are_carried_across_the_joins(monkeypatch):
    monkeypatch.setattr(pipeline, "STRETCH_SECONDS", 10)
    monkeypatch.setattr(pipeline, "OVERLAP_SECONDS", 2)
    truth = walking_boxes(900, players=4).with_columns(team=pl.col("track") % 2)
    truth = truth.where((pl.col("track") != 4) | ~pl.col("frame").is_between(150, 600))
    stretches, previews = [], []

    def forgetful(observations, scene):
        """Right within a stretch, but with other numbers and the teams the other way round each time."""
        stretches.append(observations.stop - observations.start)
        turn = len(stretches)
        tracks = truth.between(observations.start, observations.stop)
        tracks = tracks.with_columns(track=100 * turn - pl.col("track"), team=(pl.col("team") + turn) % 2)
        return Tracking(tracks, (Doubt(observations.stop - 60, 100 * turn - 1, 100 * turn - 2, turn, "close"),))

    tracking = pipeline.track_chunks(in_chunks(observed(truth, 900)), 900, SCENE, forgetful, preview=previews.append)
    paired = truth.table.join(tracking.tracks.table, on=["frame", "left"])
    assert len(paired) == len(truth) == len(tracking.tracks)
    assert paired.select("track", "track_right", "team_right").n_unique() == len(tracking.tracks.ids()) == 4
    assert max(stretches) <= 15 * SCENE.fps
    assert len(tracking.doubts) > 2
    assert len({(doubt.track, doubt.other) for doubt in tracking.doubts}) == 1
    assert previews[0].frame_count == 25
    assert previews[-1].frame_count > 450
