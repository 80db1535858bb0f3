"""The team tracker must not get worse on real footage. The floors are a little under today's figures."""

from dataclasses import replace

import pytest

from touchline.core.bench.clips import labelled_clips
from touchline.core.bench.retakes import Take
from touchline.core.bench.suites.tracking import evaluate, take_of
from touchline.core.bench.tracking_checks import teams_right
from touchline.core.domain.sport import Kind, View
from touchline.core.formats.track_files import read_tracks
from touchline.core.tracking.observe import Survey, observe
from touchline.core.tracking.team import track

FLOORS = {View.SIDE: {"HOTA": 89, "IDSW": 6}, View.TOP: {"HOTA": 88, "IDSW": 2}}


@pytest.fixture(scope="module", params=list(FLOORS))
def stored(request, shared_data):
    clip = next(clip for clip in labelled_clips(shared_data) if clip.view is request.param)
    detections = read_tracks(clip.video.path.parent / "det" / "det.txt").tracks
    return clip, take_of(clip, observe(Survey(clip.video, detections=detections)))


def test_quality_on_the_stored_detections(stored):
    clip, take = stored
    tracking = track(take.observations, take.scene)
    scores = evaluate(clip, take, tracking)
    assert scores.summary["HOTA"] >= FLOORS[clip.view]["HOTA"]
    assert scores.summary["IDSW"] <= FLOORS[clip.view]["IDSW"]
    assert len(scores.prediction.ids()) <= 23
    assert len(tracking.tracks.of_kinds([Kind.REFEREE]).ids()) <= 4
    assert len(tracking.tracks.of_kinds([Kind.GOALKEEPER]).ids()) == 2
    assert teams_right(scores.scored) >= 97

    for retake in (
        Take.backwards,
        Take.slowed,
        lambda take: replace(take, scene=replace(take.scene, calibration=None)),
    ):
        changed = retake(take)
        hota = evaluate(clip, changed, track(changed.observations, changed.scene)).summary["HOTA"]
        assert hota >= FLOORS[clip.view]["HOTA"] - 3
