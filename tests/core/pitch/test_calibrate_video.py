import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from touchline.core.bench.suites.calibration import clicks
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.keypoints import keypoints_text, read_keypoints
from touchline.core.pitch.calibrate import calibrate, calibrate_video, fit_frame, keypoints_of
from touchline.core.simulation.film import film_match, simulate_film
from touchline.core.simulation.match import simulate_match
from touchline.core.video.source import open_video
from touchline.core.workspace import calibrations
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.jobs import State
from touchline.core.workspace.worker import drain

SIZE = (800, 450)


def as_video(folder, frames, fps=12):
    folder.mkdir()
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{index}.jpg"), frame[..., ::-1])
    return open_video(folder, fps)


def misses(calibration, film, frames):
    """The worst miss among the players in view, for each frame."""
    worst = []
    for frame in frames:
        places = film.truth.people().between(frame, frame + 1).table.select("x", "y").to_numpy()
        found = calibration.to_pitch(film.calibration.to_image(places, frame), frame)
        worst.append(np.linalg.norm(found - places, axis=1).max())
    return np.array(worst)


@pytest.fixture(scope="module")
def side():
    film = simulate_film(Sport.BASKETBALL, View.SIDE, 0.2, size=SIZE)
    return film, list(film.frames())


@pytest.mark.parametrize("sport", Sport)
def test_a_drifting_top_view_needs_no_clicks(tmp_path, sport):
    film = simulate_film(sport, View.TOP, 4, fps=3, size=(1120, 720))
    calibration = calibrate(as_video(tmp_path / "top", film.frames()), film.match.pitch)
    assert misses(calibration, film, range(12)).max() < 0.003 * film.match.pitch.length


def test_a_top_view_measures_a_soccer_pitch_of_another_size(tmp_path):
    pitch = Pitch(sport=Sport.SOCCER, length=96, width=60)
    film = film_match(simulate_match(Sport.SOCCER, 0.1, 0, 25, pitch), View.TOP, (1280, 820))
    _, report = calibrate_video(as_video(tmp_path / "top", film.frames()), Pitch.standard(Sport.SOCCER), {})
    assert (report.pitch.length, report.pitch.width) == pytest.approx((96, 60), abs=1)


def test_no_pitch_is_made_up_where_there_is_none(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (180, 320, 3), np.uint8)
    with pytest.raises(InputError, match="no whole pitch"):
        calibrate(as_video(tmp_path / "noise", [noise, noise // 200]), Pitch.standard(Sport.HANDBALL))


def test_a_pan_is_followed_both_ways_and_lost_only_during_a_cutaway(tmp_path):
    film = simulate_film(Sport.BASKETBALL, View.BROADCAST, 4, seed=3, fps=12, size=SIZE)
    frames = list(film.frames())
    crowd = cv2.resize(np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8), SIZE)
    frames[20:28] = [crowd] * 8
    calibration, report = calibrate_video(as_video(tmp_path / "pan", frames), film.match.pitch, {10: clicks(film, 10)})
    [(start, stop)] = report.lost
    assert report.moving and start == 20 and 28 <= stop <= 34
    assert misses(calibration, film, [*range(start), *range(stop, 48)]).max() < 0.25


def test_snapping_mends_points_that_all_miss_the_lines(side):
    film, frames = side
    given = clicks(film)
    given = replace(given, pixels=given.pixels + np.array([3, 4]))
    raw, snapped = (fit_frame(frames[0], film.match.pitch, given, use_lines) for use_lines in (False, True))
    assert (
        misses(snapped.projection.calibration(), film, [0])
        < 0.15
        < 0.3
        < misses(raw.projection.calibration(), film, [0])
    )
    assert snapped.report.snapped and not raw.report.snapped


def test_the_lines_outvote_one_wrong_point_of_five(side):
    film, frames = side
    given = clicks(film, most=12).select(np.array([0, 1, 2, 3, 7]))
    given.pixels[1] += (60, -30)
    assert fit_frame(frames[0], film.match.pitch, given).report.outvoted == (given.names[1],)


def test_a_fixed_camera_serves_its_other_clips_and_no_other_camera(tmp_path, workspace, side):
    film, frames = side
    footage = {
        "first": frames,
        "second": frames[::-1],
        "nudged": [np.roll(frame, 4, axis=0) for frame in frames],
        "other": [frame[::-1] for frame in frames],
    }
    first, second, nudged, other = (
        add_video(workspace, as_video(tmp_path / name, own), name=name, pitch=film.match.pitch)
        for name, own in footage.items()
    )
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), film.match.pitch))
    calibrations.import_keypoints(workspace, first, path)
    calibrations.submit_calibration(workspace, first, marked=True)
    jobs = [calibrations.submit_calibration(workspace, clip, like=first) for clip in (second, nudged, other)]
    drain(workspace)
    assert [workspace.jobs.get(job.id).state for job in jobs] == [State.DONE, State.DONE, State.FAILED]
    centres = [
        calibrations.load_calibration(workspace, clip.id).to_image(np.zeros(2)) for clip in (first, second, nudged)
    ]
    assert np.array_equal(centres[0], centres[1])
    assert centres[2] - centres[0] == pytest.approx((0, 4), abs=0.5)


def test_the_command_reports_writes_and_saves(tmp_path, cli, workspace, side):
    film, frames = side
    video = as_video(tmp_path / "clip", frames)
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), film.match.pitch))
    outs = [part for suffix in ("json", "npz", "jpg") for part in ("--out", tmp_path / f"out.{suffix}")]
    ended = cli("calibrate", video.path, "--keypoints", path, "--sport", "basketball", "--save", "--json", *outs)
    assert json.loads(ended.out)["error"] < 0.05
    written = read_keypoints(tmp_path / "out.json", film.match.pitch)
    stored = Calibration.from_bytes((tmp_path / "out.npz").read_bytes())
    assert np.abs(stored.to_pitch(written.pixels) - written.points).max() < 0.01
    assert cv2.imread(str(tmp_path / "out.jpg")).shape == frames[0].shape
    assert calibrations.load_record(workspace, workspace.clips()[0].id).report.snapped
    refused = cli("calibrate", video.path, "--keypoints", path, "--sport", "basketball", "--frame", 99)
    assert refused.code == 2 and "no frame 99" in refused.err


def test_the_commands_refuse_another_sports_keypoints(tmp_path, cli, side):
    film, frames = side
    video = as_video(tmp_path / "clip", frames)
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), film.match.pitch))
    for command, out in (("calibrate", "out.npz"), ("track", "out.txt")):
        ended = cli(command, video.path, "--keypoints", path, "--out", tmp_path / out)
        assert ended.code == 2 and "points.json" in ended.err and "28 x 15 m basketball" in ended.err


def test_the_command_takes_the_size_that_the_keypoints_were_measured_on(tmp_path, cli, side):
    corners = {"(0,0)": [90, 90], "(120,0)": [700, 90], "(120,75)": [780, 400], "(0,75)": [20, 400]}
    (path := tmp_path / "points.json").write_text(json.dumps(corners))
    ended = cli("calibrate", as_video(tmp_path / "clip", side[1]).path, "--keypoints", path, "--no-snap", "--json")
    assert json.loads(ended.out)["pitch"] == {"sport": "soccer", "length": 120, "width": 75}


def test_no_error_is_given_for_points_that_are_computed_or_that_the_picture_contradicts(side):
    film, frames = side
    computed = keypoints_of(film.calibration, film.match.pitch, SIZE)
    unchecked = fit_frame(frames[0], film.match.pitch, computed, use_lines=False).report
    contradicted = fit_frame(np.zeros_like(frames[0]), film.match.pitch, clicks(film)).report
    assert unchecked.error is None and "0.00" not in " ".join(unchecked.findings())
    assert contradicted.error is None and "lines were not found" in contradicted.findings()[0]


def test_the_real_drone_is_found_without_clicks(shared_data):
    clips = shared_data / "clips"
    video = open_video(next(clips.glob("teamtrack-mot/soccer_top/*/*/img1.mp4")))
    calibration = calibrate(video, Pitch.standard(Sport.SOCCER), stop=100)
    checked = json.loads((clips / "keypoints/soccer_top_check.json").read_text())["frames"]
    for frame in (1, 100):
        found = calibration.to_pitch(np.array(list(checked[str(frame)].values())), frame - 1)
        assert np.linalg.norm(found - [(-36, -20.16), (-36, 20.16), (36, -20.16), (36, 20.16)], axis=1).max() < 0.3
