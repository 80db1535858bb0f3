"""What the player is sent: its payload, and the answers of its routes."""

import json

import cv2
import numpy as np
import polars as pl
import pytest
from builders import frame_number, numbered_video, walking_boxes
from starlette.applications import Starlette
from starlette.testclient import TestClient

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Origin, Player, Run
from touchline.core.domain.sport import Role
from touchline.core.domain.tracks import Tracks
from touchline.core.video.source import open_video
from touchline.core.workspace.calibrations import save_calibration
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.mending import mend
from touchline.core.workspace.tracking import submit_tracking
from touchline.dashboard.player import Cue, Curve, Layer, Marker, Shape, crop_url, payload, thumbnail_url
from touchline.dashboard.player.chunks import OUTCOMES
from touchline.dashboard.player.urls import footage_url
from touchline.dashboard.routes import routes


@pytest.fixture
def clip(workspace, tmp_path):
    return add_video(workspace, open_video(numbered_video(tmp_path / "clip.mp4")), name="*Clip*")


@pytest.fixture
def client(workspace):
    return TestClient(Starlette(routes=routes(workspace)))


def table(response, dtype, columns):
    assert response.status_code == 200
    return np.frombuffer(response.content, dtype).reshape(-1, columns)


def test_a_chunk_holds_its_frames_with_their_outcomes(workspace, clip, client):
    outcomes = pl.DataFrame({"frame": [130, 130], "track": [2, 3], "outcome": ["switch", "match"]})
    layer = Layer(walking_boxes(200).with_columns(team=pl.lit(1)), colour="outcome", outcomes=outcomes, key="walk")
    response = client.get(payload.layer_json(workspace, clip, layer, first=True)["chunks"]["url"] + "/1")
    whole, real = table(response, "<i4", 10), table(response, "<f4", 10)
    assert np.array_equal(np.unique(whole[:, 0]), np.arange(128, 200))
    at = whole[:, 0] == 130
    assert {track: OUTCOMES[code >> 5] for _, track, code in whole[at, :3]} == {1: "ignored", 2: "switch", 3: "match"}
    assert set(whole[:, 2] >> 2 & 3) == {2}
    assert sorted(real[at, 3]) == [150, 210, 270]
    assert np.isnan(real[:, 7:]).all()


def test_an_edit_gives_a_run_a_new_address(workspace, clip, client):
    run = workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Tracker"), walking_boxes())
    before = payload.layer_json(workspace, clip, Layer(run), first=True)["chunks"]["url"]
    mend(workspace, run, lambda tracks: tracks.delete(2, 0))
    after = payload.layer_json(workspace, clip, Layer(run), first=True)["chunks"]["url"]
    assert after != before
    assert set(table(client.get(f"{after}/0"), "<i4", 10)[:, 1]) == {1, 3}


def test_the_graph_joins_neighbouring_lines_and_counts_the_absent(workspace, clip, client):
    tracks = Tracks.of(frame=[0] * 4, track=[1, 2, 3, 4], team=0, x=[-50, -30, 30, None], y=0.0)
    roster = {track: Player(role=Role(role)) for track, role in enumerate(["GK", "DEF", "FWD", "MID"], 1)}
    address = payload.layer_json(workspace, clip, Layer(tracks, key="four", roster=roster), first=True)["graph"]
    rows = table(client.get(f"{address}/roles/0"), "<i4", 4)
    rows = rows[rows[:, 0] == 0]
    assert rows[rows[:, 1] >= 0, 1:3].tolist() == [[1, 2]]
    assert sorted(rows[rows[:, 1] < 0, 3]) == [-1] + [0] * 8 + [1] * 11


def test_shapes_in_metres_follow_a_moving_camera(workspace, clip, client):
    panning = np.array([[[2, 0, 160 + frame], [0, 2, 90], [0, 0, 1]] for frame in range(40)], float)
    save_calibration(workspace, clip.id, Calibration(panning))
    sent = payload.shapes_json(
        workspace, clip, [Shape(np.zeros((1, 2)), only="pitch"), Shape(np.array([(0, 0), (30, 0)]))]
    )
    first, count = sent["shapes"][1]["projected"]
    pixels = table(client.get(sent["projection"]["url"] + "/1"), "<f4", 2).reshape(8, -1, 2)
    assert pixels[3, [first, first + count - 1]].tolist() == [[195, 90], [255, 90]]


def test_numpy_values_and_gaps_become_plain_json(workspace, clip):
    one = np.int64(1)
    values = np.zeros(100_000, np.float32)
    values[[7, 54_321]] = np.nan, 9
    sent = [
        payload.cue_json(Cue(one, one, loop=(one, one), zoom=np.True_)),
        payload.shapes_json(workspace, clip, [Shape(np.array([(0, np.nan)]), frames=(one, one), track=one)]),
        curve := payload.curve_json(Curve("Height", {"Ball": values}, markers=[Marker(one, stop=one)])),
    ]
    assert json.loads(json.dumps(sent, allow_nan=False)) == sent
    line = curve["lines"][0]
    assert len(line["values"]) <= 2000
    assert line["frames"][line["values"].index(9)] == 54_321


def test_pictures_come_from_the_frame_that_was_asked_for(clip, client):
    def picture(address):
        return cv2.imdecode(np.frombuffer(client.get(address).content, np.uint8), cv2.IMREAD_COLOR_RGB)

    assert frame_number(picture(f"{footage_url(clip.id)}/stills/27.jpg")) == 27
    lowest_bit = [picture(crop_url(clip, frame, (10, 10, 12, 12), size=32, margin=0)).mean() > 128 for frame in (4, 5)]
    assert lowest_bit == [False, True]
    assert picture(thumbnail_url(clip)).shape == (270, 480, 3)


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("segments/2.mp4", 404),
        ("segments/-1.mp4", 400),
        ("stills/40.jpg", 404),
        ("stills/0.jpg?region=0,0,nan,1", 400),
        ("stills/0.jpg?region=0,0", 400),
        ("stills/0.jpg?region=1,1,0,0", 200),
        ("stills/0.jpg?width=0", 400),
        ("crops/0.jpg?box=0,0,9,9&size=99999&margin=0", 400),
        ("crops/0.jpg?box=0,0,9,9&size=32&margin=0&outline=red", 400),
        ("crops/0.jpg?box=-900,0,0,-5&size=32&margin=0&outline=%23ffffff", 200),
    ],
)
def test_odd_values_are_answered_or_refused_in_words(clip, client, tail, status):
    assert client.get(f"{footage_url(clip.id)}/{tail}").status_code == status


def test_only_known_names_are_served(clip, client):
    assert client.get("/player/web/player.js").status_code == 200
    for address in (
        "web/absent.js",
        "footage/unknown/segments/0.mp4",
        "layers/unknown/rows/0",
        "projections/unknown/0",
    ):
        assert client.get(f"/player/{address}").status_code == 404


def test_watch_opens_on_the_team_tracker_and_turns_to_a_run_that_finishes(workspace, clip, open_page):
    team, _ = (
        workspace.add_run(
            Run(clip=clip.id, origin=Origin.TRACKED, name=name, settings={"tracker": name}), walking_boxes()
        )
        for name in ("team", "botsort")
    )
    job = submit_tracking(workspace, clip)
    page = open_page("watch", clip=clip.id)
    assert page.selectbox(key="pick-run").value == team.id
    workspace.add_run(Run(id=job.id, clip=clip.id, origin=Origin.TRACKED, name="New"), walking_boxes())
    workspace.jobs.cancel(job.id)
    assert page.run().selectbox(key="pick-run").value == job.id


def test_a_moved_video_is_explained_by_the_route_and_the_page(clip, client, open_page):
    clip.source.unlink()
    assert "moved or deleted" in client.get(f"{footage_url(clip.id)}/segments/0.mp4").text
    page = open_page("watch", clip=clip.id)
    assert not page.exception
    assert "moved or deleted" in page.warning[0].value
