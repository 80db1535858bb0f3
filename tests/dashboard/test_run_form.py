from builders import numbered_video
from streamlit.testing.v1 import AppTest

from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.dashboard import context


def form():
    from touchline.dashboard.context import workspace
    from touchline.dashboard.widgets.run_form import run_controls

    run_controls(workspace().clips())


def opened(workspace, tmp_path):
    context.workspace.cache_clear()
    for fps in (25, 10):
        add_video(workspace, open_video(numbered_video(tmp_path / f"{fps}.mp4", fps=fps)), name=f"At {fps}")
    return AppTest.from_function(form, default_timeout=60).run()


def test_one_press_queues_each_clip_with_the_range_in_its_own_frames(workspace, tmp_path):
    page = opened(workspace, tmp_path)
    page.number_input("run-start").set_value(1.0)
    page.toggle("run-augment").set_value(True)
    page.button("run-track").click().run()
    queued = [(job.params["start"], job.params["detection"]["augment"]) for job in workspace.jobs.active()]
    assert queued == [(25, True), (10, True)]


def test_a_range_past_one_clip_s_end_is_reported_and_the_other_still_runs(workspace, tmp_path):
    page = opened(workspace, tmp_path)
    page.number_input("run-start").set_value(3.0)
    page.button("run-track").click().run()
    assert "At 25" in page.error[0].value
    assert len(workspace.jobs.active()) == 1


def test_a_model_outside_the_allowed_folders_cannot_be_chosen(workspace, tmp_path):
    page = opened(workspace, tmp_path)
    page.selectbox("run-model").set_value("/path").run()
    page.text_input("run-model-path").set_value(__file__).run()
    assert page.error
    assert page.button("run-track").disabled
