from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchline.core.bench.retakes import Take
from touchline.core.bench.tracking_checks import ball_found, switches_queued, teams_right
from touchline.core.domain.boxes import centres
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.metrics.mot import score_tracks
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking import appearance
from touchline.core.tracking.base import Doubt, Observations, Scene, detection_rows
from touchline.core.tracking.camera import CameraMotion
from touchline.core.tracking.team import track

FPS, FRAMES = 25, 150
TIME = np.arange(FRAMES) / FPS
SCENE = Scene(1200, 800, FPS, Pitch.standard(Sport.SOCCER))
TEN_PIXELS_A_METRE = Calibration.fixed(np.array([(10, 0, 600), (0, 10, 400), (0, 0, 1)]))
WHITE, RED, YELLOW, PURPLE, BLACK = (240, 240, 240), (200, 30, 30), (240, 230, 20), (150, 40, 200), (20, 20, 20)
GRASS, CONCRETE = (50, 140, 50), (130, 130, 140)


@dataclass
class Actor:
    """`x` and `y` are the pixels of the feet. It is detected on the frames where `score` is above 0."""

    x: object
    y: object
    shirt: object = WHITE
    score: object = 0.9
    ground: tuple = GRASS
    ball: bool = False

    def boxes(self):
        width, height = (6, 6) if self.ball else (14, 36)
        return np.column_stack(np.broadcast_arrays(self.x - width / 2, self.y - height, width, height, TIME)[:4])


def teams(size=5):
    """Two teams that jog about, each player in a lane of their own, the white one further left."""
    return [
        Actor(450 + 250 * team + 25 * lane + 70 * np.sin(0.7 * TIME + lane), 220 + 80 * lane + 40 * team, shirt)
        for team, shirt in enumerate((WHITE, RED))
        for lane in range(size)
    ]


def look_of(shirt, ground):
    picture = np.full((60, 40, 3), ground, np.uint8)
    picture[10:46, 16:24] = shirt
    return appearance.describe(picture, np.array([(13, 10, 14, 36.0)]))[0]


def observed(actors, pan=0.0):
    """The camera moves right by `pan` pixels, a number for each frame."""
    random, pan = np.random.default_rng(0), np.broadcast_to(pan, FRAMES)
    rows, looks = [], []
    for actor in actors:
        boxes = actor.boxes() + random.normal(0, 0.3, (FRAMES, 4)) - np.outer(pan, (1, 0, 0, 0))
        score = np.broadcast_to(actor.score, FRAMES)
        seen = (score > 0) & (boxes[:, 0] > 0) & (boxes[:, 0] + boxes[:, 2] < SCENE.width)
        shirts, worn = np.unique(np.broadcast_to(actor.shirt, (FRAMES, 3)), axis=0, return_inverse=True)
        rows.append(np.column_stack([np.arange(FRAMES), boxes, score, np.full(FRAMES, actor.ball)])[seen])
        looks.append(np.array([look_of(shirt, actor.ground) for shirt in shirts])[worn][seen])
    rows, looks = np.vstack(rows), np.vstack(looks)
    looks = (looks + random.normal(0, 2, looks.shape)).clip(0, 255).astype(np.uint8)
    camera = np.tile(np.eye(3), (FRAMES, 1, 1))
    camera[1:, 0, 2] = -np.diff(pan)
    order = np.argsort(rows[:, 0], kind="stable")
    return Observations.of(0, rows[order], looks[order], camera)


def following(tracks, actor, pan=0.0):
    """The rows that lie on an actor."""
    frames = tracks.table["frame"].to_numpy()
    place = centres(actor.boxes()) - np.outer(np.broadcast_to(pan, FRAMES), (1, 0))
    return tracks.table.filter(np.linalg.norm(centres(tracks.boxes()) - place[frames], axis=1) < 4)


def during(first, last):
    return (first <= TIME) & (last > TIME)


def test_two_teams_a_referee_and_goalkeepers_are_told_apart():
    referee = Actor(600 + 60 * np.sin(TIME), 400, BLACK)
    keepers = [Actor(120, 400, YELLOW), Actor(1080 + 10 * np.sin(TIME), 410, PURPLE)]
    actors = [*teams(), *keepers, referee]
    tracks = track(observed(actors), SCENE).tracks
    parts = [following(tracks, actor).select("kind", "team").unique().rows() for actor in actors]
    assert parts[:10] == [[("player", 0)]] * 5 + [[("player", 1)]] * 5
    assert parts[10:] == [[("goalkeeper", 0)], [("goalkeeper", 1)], [("referee", None)]]
    assert tracks.ids() == list(range(1, 14))
    assert len(tracks) == 13 * FRAMES


def test_too_few_to_make_two_kits_are_all_kept_as_players():
    shirts = (WHITE, RED, YELLOW, PURPLE, BLACK)
    actors = [replace(actor, shirt=shirt) for actor, shirt in zip(teams(), shirts, strict=False)]
    tracks = track(observed(actors), SCENE).tracks
    assert len(tracks.of_kinds([Kind.PLAYER])) == len(shirts) * FRAMES


def test_one_team_alone_is_one_team():
    tracks = track(observed(teams()[:5]), SCENE).tracks
    assert tracks.table.select("kind", "team").unique().rows() == [("player", 0)]
    assert len(tracks.ids()) == 5


@pytest.mark.parametrize("calibration", [None, TEN_PIXELS_A_METRE])
def test_onlookers_and_still_false_boxes_go_but_a_thrower_stays(calibration):
    thrower = Actor(300, np.minimum(650 + 40 * TIME, 755), RED)
    others = [Actor(500, 795, BLACK, 0.8, CONCRETE), Actor(640, 795, WHITE, 0.8, CONCRETE), Actor(900, 150, WHITE, 0.5)]
    tracks = track(observed([*teams(), thrower, *others]), replace(SCENE, calibration=calibration)).tracks
    assert following(tracks, thrower).height == FRAMES
    assert [following(tracks, other).height for other in others] == [0, 0, 0]


def test_a_calibration_that_is_plainly_wrong_is_not_believed():
    wrong = Calibration.fixed(np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1)]))
    assert len(track(observed(teams()), replace(SCENE, calibration=wrong)).tracks.ids()) == 10


def test_a_gap_is_filled_and_marked_and_weak_boxes_are_used():
    hidden = Actor(100 + 40 * TIME, 300, score=np.select([during(1, 2), during(4, 5)], [0, 0.1], 0.9))
    rows = following(track(observed([*teams(), hidden]), SCENE).tracks, hidden)
    assert rows["track"].n_unique() == 1
    assert rows["filled"].to_list() == during(1, 2).tolist()
    assert rows["score"].is_null().to_list() == during(1, 2).tolist()


def test_boxes_are_steadier_than_their_detections():
    runner = Actor(100 + 40 * TIME, 300)
    observations = observed([*teams(), runner])
    detected, tracked = (
        following(boxes, runner)["left"].diff().std()
        for boxes in (observations.detections, track(observations, SCENE).tracks)
    )
    assert tracked < detected / 3


def turning_back(shirts):
    """Two who meet behind each other and go back as they came, which motion alone reads as crossing."""
    apart, score = 45 * np.abs(TIME - 3), np.where(during(2.8, 3.2), 0, 0.9)
    return [Actor(250 - apart, 300, shirts[0], score), Actor(250 + apart, 300, shirts[1], score)]


def test_kits_settle_who_is_who_after_a_meeting():
    pair = turning_back((WHITE, RED))
    tracks = track(observed([*teams(), *pair]), SCENE).tracks.where(~pl.col("frame").is_between(65, 85))
    assert [following(tracks, actor)["track"].n_unique() for actor in pair] == [1, 1]


def test_a_meeting_of_team_mates_heads_the_review_queue():
    pair = turning_back((WHITE, WHITE))
    tracking = track(observed([*teams(), *pair]), SCENE)
    first = tracking.doubts[0]
    assert {first.track, first.other} == {following(tracking.tracks, actor)["track"][0] for actor in pair}
    assert abs(first.frame - 3 * FPS) <= FPS / 2
    assert [doubt.weight for doubt in tracking.doubts] == sorted((d.weight for d in tracking.doubts), reverse=True)


def test_a_track_that_passes_from_one_person_to_another_is_split():
    """One unbroken line of boxes is a white player's and then a red one's, and each is seen nearby otherwise."""
    late = (TIME >= 3)[:, None]
    line = Actor(150 + 40 * TIME, 300, np.where(late, RED, WHITE))
    white = Actor(line.x, 300 + 12 * (TIME - 3), WHITE, np.where(TIME > 3.6, 0.9, 0))
    red = Actor(line.x, 300 + 12 * (TIME - 3), RED, np.where(TIME < 2.4, 0.9, 0))
    rows = following(track(observed([*teams(), line, white, red]), SCENE).tracks, line)
    assert (rows["team"][0], rows["team"][-1]) == (0, 1)


def test_people_whom_a_pan_leaves_behind_are_known_when_it_comes_back():
    pan, actors = 650 * np.sin(np.pi * TIME / TIME[-1]) ** 2, teams()
    tracks = track(observed(actors, pan), SCENE).tracks
    assert following(tracks, actors[0], pan).height < FRAMES - FPS
    assert [following(tracks, actor, pan)["track"].n_unique() for actor in actors] == [1] * 10


@pytest.mark.parametrize("camera_sees_it", [True, False])
def test_nobody_glides_or_is_renumbered_across_a_cut(camera_sees_it):
    actors = [replace(actor, x=actor.x - 150 * (TIME >= 3)) for actor in teams()]
    observations = observed(actors)
    if camera_sees_it:
        observations.camera[3 * FPS] = np.nan
    tracks = track(observations, SCENE).tracks
    assert [following(tracks, actor).height for actor in actors] == [FRAMES] * 10
    assert [following(tracks, actor)["track"].n_unique() for actor in actors] == [1] * 10


def test_the_ball_is_the_one_in_play_and_not_a_surer_spare():
    ball = Actor(420 + 70 * TIME, 300 + 30 * TIME, score=np.where(during(2, 2.4), 0, 0.4), ball=True)
    spare, spot = Actor(100, 780, score=0.85, ball=True), Actor(1000, 400, score=0.6, ball=True)
    balls = track(observed([*teams(), ball, spare, spot]), SCENE).tracks.of_kinds([Kind.BALL])
    assert following(balls, ball)["filled"].to_list() == during(2, 2.4).tolist()
    assert (len(balls), balls.ids()) == (FRAMES, [11])
    assert not len(track(observed([*teams(), spare, spot]), SCENE).tracks.of_kinds([Kind.BALL]))


def test_a_later_stretch_with_skipped_frames_keeps_the_clips_frame_numbers():
    rows, whole = detection_rows(observed(teams()).detections), observed(teams())
    looked = rows[:, 0] % 3 == 0
    stretch = Observations.of(0, rows[looked], whole.appearance[looked], whole.camera).between(60, 121)
    tracks = track(stretch, SCENE).tracks
    assert tracks.table["frame"].to_list() == np.repeat(np.arange(60, 121), 10).tolist()


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_the_shortest_clips_keep_their_people(frames):
    assert len(track(observed(teams()).between(0, frames), SCENE).tracks) == 10 * frames


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([0, 1, 2, 3, 10, 60, 400]),
    frames=st.sampled_from([1, 2, 7, 60]),
    spread=st.sampled_from([0, 30, 3000]),
    fps=st.sampled_from([1, 25, 240]),
    balls=st.sampled_from([0, 0.3, 1]),
    score=st.sampled_from([0, 1, 50]),
)
def test_any_detections_give_a_well_formed_result(seed, count, frames, spread, fps, balls, score):
    random = np.random.default_rng(seed)
    boxes = np.abs(random.normal((300, 300, 20, 40), (spread, spread, spread / 6, spread / 6), (count, 4)))
    rows = np.column_stack(
        [np.sort(random.integers(0, frames, count)), boxes, score * random.random(count), random.random(count) < balls]
    )
    camera = np.tile(np.eye(3), (frames, 1, 1))
    camera[random.random(frames) < 0.05] = np.nan
    looks = random.integers(0, 1 + 255 * (seed % 2), (count, appearance.SIZE)).astype(np.uint8)
    scene = replace(SCENE, fps=fps, calibration=TEN_PIXELS_A_METRE if seed % 3 else None)
    with np.errstate(all="raise", under="ignore"):
        tracking = track(Observations.of(0, rows, looks, camera), scene)
    table = tracking.tracks.table
    assert not table.select("frame", "track").is_duplicated().any()
    assert table["frame"].is_between(0, frames - 1).all()
    assert np.isfinite(tracking.tracks.boxes()).all()
    assert all({doubt.track, doubt.other} <= set(table["track"]) for doubt in tracking.doubts)


@pytest.mark.parametrize(
    ("sport", "view"), [(Sport.SOCCER, View.BROADCAST), (Sport.BASKETBALL, View.SIDE), (Sport.HANDBALL, View.TOP)]
)
def test_filmed_matches_are_followed_from_faulty_boxes(sport, view):
    film, random, camera = (
        simulate_film(sport, view, 4, seed=1, size=(960, 540)),
        np.random.default_rng(0),
        CameraMotion(),
    )
    rows = detection_rows(film.truth.where((pl.col("visibility") > 0.4) | (pl.col("kind") == "ball")))
    rows = rows[random.random(len(rows)) > 0.1]
    rows[:, 1:5] += random.normal(0, 0.015, (len(rows), 4)) * rows[:, 4:5]
    looks, steps = [], []
    for frame, picture in enumerate(film.frames()):
        boxes = rows[rows[:, 0] == frame, 1:5]
        looks.append(appearance.describe(picture, boxes))
        steps.append(camera.step(picture, boxes))
    # The stated view is wrong for two of the three, and must not matter.
    scene = Scene(960, 540, 25, film.match.pitch)
    take = Take(Observations.of(0, rows, np.vstack(looks), np.array(steps)), scene, film.truth)
    for version in (take, take.backwards(), take.slowed(), take.without_scores()):
        tracks = track(version.observations, version.scene).tracks
        scored = score_tracks(version.truth.people(), tracks.people(), "centre")
        assert scored.summary["HOTA"] > 88
        assert teams_right(scored) > 95
        assert ball_found(version.truth, tracks) > 80


def test_a_switch_is_queued_only_by_both_its_ids_at_the_right_time():
    boxes = dict.fromkeys(BOX, np.full(50, 10.0))
    truth = Tracks.of(frame=np.arange(50), track=np.ones(50), **boxes)
    scored = score_tracks(truth, truth.with_columns(track=1 + (pl.col("frame") >= 20)), "iou")
    queues = [[(25, 2, 1)], [(40, 2, 1)], [(20, 2, 3)], [(0, 4, 5)] * 10 + [(20, 1, 2)]]
    counts = [switches_queued(scored, tuple(Doubt(*entry, 1, "") for entry in queue), FPS) for queue in queues]
    assert counts == [1, 0, 0, 0]
