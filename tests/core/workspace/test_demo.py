import pytest
from builders import add_positions, walking_boxes

from touchline.core.domain.clip import Origin
from touchline.core.domain.sport import Sport, View
from touchline.core.metrics.detection import score_detections
from touchline.core.workspace import demo
from touchline.core.workspace.calibrations import load_calibration
from touchline.core.workspace.jobs import Lane, State
from touchline.core.workspace.worker import perform


@pytest.fixture(autouse=True)
def short_programme(monkeypatch):
    short = [
        demo.Feature("First", Sport.SOCCER, View.BROADCAST, 0.6, 1),
        demo.Feature("Second", Sport.HANDBALL, View.SIDE, 0.1, 1),
    ]
    monkeypatch.setattr(demo, "PROGRAMME", short)


def do_next(workspace):
    job = workspace.jobs.claim(Lane.DEVICE, "test")
    perform(workspace, job)
    return workspace.jobs.get(job.id)


def waiting(workspace):
    return [job.task for job in workspace.jobs.active()]


def test_the_first_clip_is_tracked_from_its_pixels_before_the_second_is_filmed(workspace):
    demo.start_demo(workspace)
    do_next(workspace)
    assert waiting(workspace) == ["track", "demo"]
    assert do_next(workspace).state is State.DONE
    (clip,) = workspace.clips()
    (run,) = workspace.runs(clip.id, [Origin.TRACKED])
    assert clip.title == "First (simulated)" and clip.dataset == "Demo"
    assert load_calibration(workspace, clip.id)
    scores = score_detections(workspace.stored_tracks(workspace.truth(clip.id).id), workspace.stored_tracks(run.id))
    assert scores.summary["mAP50"] > 80
    assert scores.summary["mAP50_95"] < 98


def test_a_restart_goes_on_and_repeats_nothing(workspace):
    for _ in range(2):
        demo.start_demo(workspace)
        demo.start_demo(workspace)
        assert waiting(workspace).count("demo") == 1
        while waiting(workspace)[0] == "track":
            workspace.jobs.cancel(workspace.jobs.active()[0].id)
        do_next(workspace)
    assert [clip.name for clip in workspace.clips()] == ["First", "Second"]
    assert waiting(workspace) == ["track"] * 3 + ["demo_forecast", "demo_activity", "demo_visibility"]
    for job in demo.demo_jobs(workspace):
        workspace.jobs.cancel(job.id)
    demo.start_demo(workspace)
    assert not waiting(workspace)


def test_a_workspace_in_use_gets_no_demo_unless_asked(workspace):
    add_positions(workspace, walking_boxes())
    demo.start_demo(workspace)
    assert not waiting(workspace)
    demo.add_demo(workspace)
    assert waiting(workspace) == ["demo"]


def test_it_gives_way_to_the_users_job(workspace):
    demo.start_demo(workspace)
    filming = workspace.jobs.claim(Lane.DEVICE, "test")
    own = workspace.jobs.submit("track", "Mine")
    perform(workspace, filming)
    assert not workspace.clips()
    assert [job.id for job in workspace.jobs.active()] == [own.id, filming.id]


def test_removal_takes_only_the_demo_and_lasts(workspace):
    demo.start_demo(workspace)
    do_next(workspace)
    (filmed,) = workspace.clips()
    own, _ = add_positions(workspace, walking_boxes(), dataset="Demo")
    demo.remove_demo(workspace)
    assert workspace.clips() == [own]
    assert filmed.source.exists()
    workspace.trash.empty()
    assert not filmed.source.exists()
    workspace.delete_clip(own.id)
    demo.start_demo(workspace)
    assert not waiting(workspace)


def test_a_clip_finished_during_removal_does_not_stay(workspace):
    demo.start_demo(workspace)
    demo.film_feature(workspace, 1, "late", lambda done, stage: demo.remove_demo(workspace))
    assert not workspace.clips() and not waiting(workspace)
