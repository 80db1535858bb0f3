"""No page ends in an exception, whatever the workspace holds and whatever the address asks for."""

import numpy as np
import pytest
from builders import add_positions, numbered_video, walking_boxes

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.calibration_report import Report
from touchline.core.pitch.positions import locate
from touchline.core.video.source import open_video
from touchline.core.workspace.calibrations import load_calibration, save_calibration, submit_calibration
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.storage import clear_caches
from touchline.core.workspace.tasks import calibrate
from touchline.core.workspace.worker import drain
from touchline.dashboard.app import SECTIONS

PAGES = [name for titles in SECTIONS.values() for name in titles]
PARAMETERS = (
    "clip clips run frame track mend kind view tracker match subject versus change by cell show moment "
    "set model true predicted window list class only dataset label sequence case metric"
)
NONSENSE = dict.fromkeys(PARAMETERS.split(), "../<b>-1,²")
TO_PIXELS = Calibration.fixed(np.array([[3, 0, 160], [0, 2, 90], [0, 0, 1]]))


def visit(app, name, **query):
    """Within one session, so that a page meets the state that the others left."""
    app.switch_page(f"pages/{name}.py")
    app.query_params = query
    assert not [fault.value for fault in app.run().exception], (name, query)
    assert app.title
    return app


@pytest.fixture
def filmed(workspace, tmp_path):
    def add(name, **runs):
        clip = add_video(workspace, open_video(numbered_video(tmp_path / f"{name}.mp4")), name=name)
        for origin, tracks in runs.items():
            workspace.add_run(Run(clip=clip.id, origin=origin, name=origin), tracks)
        return clip

    return add


def test_every_page_opens_on_an_empty_workspace(open_page):
    app = open_page("home")
    for name in PAGES:
        assert not visit(app, name, **NONSENSE).error


def test_every_page_outlasts_nonsense_cleared_caches_and_deleted_runs(workspace, filmed, open_page):
    clip = filmed("Drill", truth=walking_boxes(), tracked=walking_boxes(players=2))
    save_calibration(workspace, clip.id, TO_PIXELS)
    app = open_page("home")
    for name in PAGES:
        assert not visit(app, name, **NONSENSE).error
    clear_caches(workspace)
    for run in workspace.runs():
        for name in ("datasets", "errors", "watch", "match", "report"):
            assert not visit(app, name, clip=clip.id, run=run.id, frame="99999", track="77").error
        workspace.delete_run(run.id)
        assert not visit(app, "watch", clip=clip.id, run=run.id, mend="true").error


def test_pages_open_on_clips_that_lack_something(workspace, filmed, open_page):
    boxes = walking_boxes()
    empty, moved = filmed("Empty", truth=boxes, tracked=Tracks.empty()), filmed("Moved", truth=boxes, tracked=boxes)
    moved.source.unlink()
    for clip in (empty, moved):
        save_calibration(workspace, clip.id, TO_PIXELS)
    unfilmed = workspace.add_clip(Clip(name="Boxes", fps=25, frame_count=40, width=320, height=180))
    for origin in (Origin.TRUTH, Origin.IMPORTED):
        workspace.add_run(Run(clip=unfilmed.id, origin=origin, name=origin), boxes)
    add_positions(workspace, Tracks.of(locate(boxes, TO_PIXELS, moved.view).table.select("frame", "track", "x", "y")))
    filmed("Bare")
    filmed("One target", target=walking_boxes(players=1))
    app = open_page("library")
    for clip in workspace.clips():
        for name in ("match", "calibrate", "errors", "datasets", "report", "visibility"):
            visit(app, name, clip=clip.id)
        visit(app, "watch", clip=clip.id, mend="true")
    for clip in (empty, unfilmed):
        for section in ("Identities", "On the image", "Compare", "Classes and curves", "Detection"):
            app.session_state["section"] = section
            visit(app, "errors", clip=clip.id)


def test_a_link_to_one_clips_errors_works_a_second_time(filmed, open_page):
    _, clip = (filmed(name, truth=walking_boxes(), tracked=walking_boxes()) for name in "AB")
    app = open_page("errors", clip=clip.id)
    visit(app, "workspace")
    assert visit(app, "errors", clip=clip.id).multiselect("errors-clips").value == [clip.id]


@pytest.mark.parametrize("sport", [Sport.SOCCER, Sport.HANDBALL])
def test_only_another_sport_ends_the_calibration_and_the_pitch_size(workspace, filmed, open_page, sport):
    clip = workspace.update_clip(filmed("Drill").id, pitch=Pitch(sport=Sport.SOCCER, length=60, width=40))
    save_calibration(workspace, clip.id, TO_PIXELS)
    app = open_page("library")
    app.button(f"edit-{clip.id}").click().run()
    next(box for box in app.selectbox if box.label == "Sport").select(sport)
    next(button for button in app.button if button.label == "Save").click()
    # Without a browser the whole page reruns, so the dialog has to be opened again.
    app.button(f"edit-{clip.id}").click().run()
    assert workspace.clip(clip.id).pitch == (clip.pitch if sport is clip.sport else Pitch.standard(sport))
    assert (load_calibration(workspace, clip.id) is not None) == (sport is clip.sport)


def test_a_running_calibration_does_not_undo_a_change_of_pitch(workspace, filmed, monkeypatch):
    clip, court = filmed("Drill"), Pitch.standard(Sport.HANDBALL)

    def interrupted(video, pitch, *_, **__):
        workspace.update_clip(clip.id, pitch=court)
        return TO_PIXELS, Report(pitch=pitch)

    monkeypatch.setattr(calibrate, "calibrate_video", interrupted)
    submit_calibration(workspace, clip)
    drain(workspace)
    assert workspace.clip(clip.id).pitch == court and load_calibration(workspace, clip.id) is not None
