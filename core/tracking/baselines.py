"""The paper's baselines, ByteTrack and BoT-SORT, as Ultralytics ships them, run on cached observations."""

from types import SimpleNamespace

import numpy as np

from touchline.core.detection.runtime import ultralytics  # isort: skip
from ultralytics.engine.results import Boxes
from ultralytics.trackers import BOTSORT, BYTETracker

from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.tracking.base import Observations, Scene, Tracking, detection_rows


def bytetrack(observations: Observations, scene: Scene) -> Tracking:
    return _run(BYTETracker, "bytetrack", observations, scene)


def botsort(observations: Observations, scene: Scene) -> Tracking:
    return _run(BOTSORT, "botsort", observations, scene)


def _run(tracker_class: type, name: str, observations: Observations, scene: Scene) -> Tracking:
    """People and balls get a tracker each, so that no track changes from one to the other."""
    settings = SimpleNamespace(**ultralytics.utils.YAML.load(ultralytics.utils.ROOT / f"cfg/trackers/{name}.yaml"))
    people = _follow(tracker_class(settings), observations, scene, Kind.PLAYER)
    balls = _follow(tracker_class(settings), observations, scene, Kind.BALL)
    first_free = max(people.ids(), default=0)
    return Tracking(Tracks.concat([people, balls.with_columns(balls.table["track"] + first_free)]))


def _follow(tracker: BYTETracker, observations: Observations, scene: Scene, kind: Kind) -> Tracks:
    # BoT-SORT asks its optical flow for the camera's motion in an image: hand it the cached motion as that image.
    if isinstance(tracker, BOTSORT):
        tracker.gmc = SimpleNamespace(method="cached", apply=lambda motion, boxes: motion)
    rows = detection_rows(observations.detections.of_kinds([kind]))
    corners = np.column_stack([rows[:, 1:3], rows[:, 1:3] + rows[:, 3:5], rows[:, 5:]])
    edges = np.searchsorted(rows[:, 0], np.arange(observations.start, observations.stop + 1))
    taken, ids = [], []
    for first, last, motion in zip(edges, edges[1:], observations.camera, strict=False):
        boxes = Boxes(corners[first:last], (scene.height, scene.width))
        tracked = tracker.update(boxes, _affine(motion, scene)).reshape(-1, 8)
        taken += (first + tracked[:, 7].astype(int)).tolist()
        ids += tracked[:, 4].astype(int).tolist()
    # The detected box is written, not the filter's, which lags behind small fast players.
    columns = dict(zip(("frame", *BOX, "score"), rows[taken].T, strict=False))
    return Tracks.of(**columns, track=np.array(ids, int), kind=[kind.value] * len(ids))


def _affine(motion: np.ndarray, scene: Scene) -> np.ndarray:
    """The 2x3 similarity that is closest to a homography over the picture."""
    if np.isnan(motion).any():
        return np.eye(2, 3)
    before = np.array([complex(x * scene.width, y * scene.height) for x in (0.25, 0.75) for y in (0.25, 0.75)])
    x, y, w = motion @ [before.real, before.imag, np.ones(4)]
    turn, shift = np.linalg.lstsq(np.column_stack([before, np.ones(4)]), (x + 1j * y) / w)[0]
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
