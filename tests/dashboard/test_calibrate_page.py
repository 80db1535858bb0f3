import numpy as np
import pytest

from touchline.core.bench.suites.calibration import clicks
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.keypoints import keypoints_text
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import calibrations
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


def test_another_pitch_size_moves_the_clicked_landmarks_with_it(workspace):
    film, clip = uncalibrated(workspace, View.SIDE)
    corners = clicks(film, most=4)
    marks = {
        name: calibrations.Mark(pixel=pixel) for name, pixel in zip(corners.names, corners.pixels.tolist(), strict=True)
    }
    calibrations.change_marks(workspace, clip.id, 0, marks)
    calibrations.submit_calibration(workspace, clip, marked=True, snap=False)
    drain(workspace)
    calibrations.resize_pitch(workspace, clip, 26, 14)
    drain(workspace)
    found = calibrations.load_calibration(workspace, clip.id).to_pitch(corners.pixels)
    assert np.abs(found) == pytest.approx(np.tile((13, 7), (4, 1)), abs=0.01)


def test_a_keypoints_file_calibrates_the_clip(tmp_path, workspace, open_page):
    film, clip = uncalibrated(workspace, View.SIDE)
    (path := tmp_path / "points.json").write_text(keypoints_text(clicks(film), clip.pitch))
    page = open_page("calibrate", clip=clip.id)
    tab = {f"calibrate-tab-{clip.id}": "Keypoints file"}
    for step in (lambda: None, lambda: page.text_input[0].set_value(str(path)), lambda: page.button[-1].click()):
        step()
        for key, value in tab.items():
            page.session_state[key] = value
        page.run()
    drain(workspace)
    assert calibrations.load_record(workspace, clip.id).report.points == 8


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
