import numpy as np
import pytest

from touchline.core.bench.suites.calibration import clicks
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.keypoints import keypoints_text
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import calibrations
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.worker import drain
from touchline.dashboard.launch import settle


def uncalibrated(workspace, view):
    film = simulate_film(Sport.BASKETBALL, view, 0.3, size=(800, 450))
    clip = add_film(workspace, film, "Court")
    calibrations.remove_calibration(workspace, clip.id)
    return film, clip


def press(page, label):
    return next(button for button in page.button if button.label == label).click().run()


def test_one_click_finds_a_top_view_and_states_its_error(workspace, open_page):
    _, clip = uncalibrated(workspace, View.TOP)
    workspace.update_clip(clip.id, view=View.SIDE)
    page = press(open_page("calibrate", clip=clip.id), "Find the pitch")
    drain(workspace)
    shown = {metric.label: metric.value for metric in page.run().metric}
    assert float(shown["Error"].removesuffix(" m")) < 0.05 and shown["Held"] == "100%"
    assert workspace.clip(clip.id).view is View.TOP


def test_collinear_marks_are_refused_on_the_page(workspace, open_page):
    film, clip = uncalibrated(workspace, View.SIDE)
    on_line = {name: place for name, place in clip.pitch.landmarks().items() if place[0] == 0}
    marks = {
        name: calibrations.Mark(pixel=film.calibration.to_image(place).tolist()) for name, place in on_line.items()
    }
    calibrations.change_marks(workspace, clip.id, 0, marks)
    assert "collinear" in open_page("calibrate", clip=clip.id).error[0].value


def marked_and_calibrated(workspace):
    film, clip = uncalibrated(workspace, View.SIDE)
    corners = clicks(film, most=4)
    marks = {
        name: calibrations.Mark(pixel=pixel) for name, pixel in zip(corners.names, corners.pixels.tolist(), strict=True)
    }
    calibrations.change_marks(workspace, clip.id, 0, marks)
    calibrations.submit_calibration(workspace, clip, marked=True, snap=False)
    drain(workspace)
    return clip, corners


def half_size(workspace, clip, corners):
    found = calibrations.load_calibration(workspace, clip.id).to_pitch(corners.pixels)
    pitch = workspace.clip(clip.id).pitch
    assert np.abs(found) == pytest.approx(np.tile((pitch.length / 2, pitch.width / 2), (4, 1)), abs=0.01)
    return pitch.length / 2, pitch.width / 2


def test_a_calibration_and_its_size_stay_until_the_next_exists_and_can_be_had_back(workspace, open_page):
    clip, corners = marked_and_calibrated(workspace)
    calibrations.change_marks(workspace, clip.id, 0, dict.fromkeys(corners.names))
    calibrations.resize_pitch(workspace, clip, 26, 14)
    assert half_size(workspace, clip, corners) == (14, 7.5)
    drain(workspace)
    assert half_size(workspace, clip, corners) == (13, 7)
    press(open_page("calibrate", clip=clip.id), "Go back to the earlier calibration")
    assert half_size(workspace, clip, corners) == (14, 7.5)


def test_a_size_that_cannot_be_calibrated_changes_nothing(workspace):
    clip, corners = marked_and_calibrated(workspace)
    calibrations.change_marks(workspace, clip.id, 0, {corners.names[0]: calibrations.Mark(pixel=corners.pixels[1])})
    job = calibrations.resize_pitch(workspace, clip, 26, 14)
    drain(workspace)
    assert "repeated" in workspace.jobs.get(job.id).error and half_size(workspace, clip, corners) == (14, 7.5)


def test_a_deleted_calibration_can_be_put_back(workspace, open_page):
    clip, corners = marked_and_calibrated(workspace)
    page = press(open_page("calibrate", clip=clip.id, tab="Result"), "Move to the trash")
    assert calibrations.load_calibration(workspace, clip.id) is None
    press(page, "Undo")
    assert half_size(workspace, clip, corners) == (14, 7.5) and calibrations.load_record(workspace, clip.id)


def test_undo_takes_back_a_drag_a_removal_and_a_mark_on_another_frame(workspace, open_page):
    clip, corners = marked_and_calibrated(workspace)
    states = []
    moved = {corners.names[0]: calibrations.Mark(pixel=(5, 5))}
    for frame, changes in ((0, moved), (0, dict.fromkeys(corners.names[1:3])), (3, moved)):
        states.append((str(frame), calibrations.load_marks(workspace, clip.id).model_dump_json()))
        calibrations.change_marks(workspace, clip.id, frame, changes)
    page = open_page("calibrate", clip=clip.id, tab="Mark landmarks")
    for frame, marks in reversed(states):
        page = press(page, "Undo")
        assert calibrations.load_marks(workspace, clip.id).model_dump_json() == marks
        assert page.slider[0].value == int(frame)


def give_keypoints(open_page, clip, path):
    page = open_page("calibrate", clip=clip.id, tab="Keypoints file")
    return press(page.text_input[0].set_value(str(path)).run(), "Calibrate")


def test_a_keypoints_file_calibrates_the_clip_and_is_never_written_over(tmp_path, workspace, open_page):
    film, clip = uncalibrated(workspace, View.SIDE)
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), clip.pitch))
    give_keypoints(open_page, clip, path)
    drain(workspace)
    assert calibrations.load_record(workspace, clip.id).report.points == 8
    with pytest.raises(InputError, match="inputs of Court"):
        check_output(path)


def test_another_sports_keypoints_are_refused_on_the_page(tmp_path, workspace, open_page):
    film, clip = uncalibrated(workspace, View.SIDE)
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), clip.pitch))
    workspace.update_clip(clip.id, pitch=Pitch.standard(Sport.SOCCER))
    assert "basketball" in give_keypoints(open_page, clip, path).error[0].value
    assert not workspace.jobs.active() and not calibrations.load_marks(workspace, clip.id).frames


@pytest.mark.browser
def test_four_clicks_calibrate_a_clip(workspace, dashboard, page):
    film, clip = uncalibrated(workspace, View.SIDE)
    page.goto(f"{dashboard.url.rstrip('/')}/calibrate?clip={clip.id}")
    corners = clicks(film, most=4)
    for name, pixel in zip(corners.names, corners.pixels, strict=True):
        page.get_by_text(f"Click: {name}").wait_for()
        settle(page)
        box = page.locator(".tl-still canvas").first.bounding_box()
        scale = min(box["width"] / clip.width, box["height"] / clip.height)
        x, y = (pixel - (clip.width / 2, clip.height / 2)) * scale
        page.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)
    page.get_by_text("4 points.").wait_for()
    page.get_by_role("button", name="Calibrate", exact=True).click()
    page.get_by_text("On paint").wait_for()
    centre = calibrations.load_calibration(workspace, clip.id).to_pitch(film.calibration.to_image(np.zeros(2)))
    assert np.linalg.norm(centre) < 0.1
