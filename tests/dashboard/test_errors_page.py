import json
import re

import polars as pl
import pytest
from builders import numbered_video, walking_boxes
from playwright.sync_api import expect

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.formats.track_files import with_ball
from touchline.core.video.source import open_video
from touchline.core.workspace import worker
from touchline.core.workspace.detection_scores import detection_scores, has_detection_scores
from touchline.core.workspace.entries import rename_entry
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.leaderboard import entries
from touchline.dashboard.widgets import workbench

NAME = "<b>Theirs</b> *1*"
FRAME, TRACK = pl.col("frame"), pl.col("track")


@pytest.fixture
def clip(workspace, tmp_path):
    """Track 3 is small. One tracker gives it a new ID at frame 23, and track 1 at frame 9; the other misses track 2."""
    clip = add_video(workspace, open_video(numbered_video(tmp_path / "drill.mp4")), name="Drill")
    truth = walking_boxes().with_columns(height=pl.when(TRACK == 3).then(30).otherwise(60))
    restarted = ((TRACK == 3) & (FRAME >= 23)) | ((TRACK == 1) & (FRAME >= 9))
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), truth)
    workspace.add_run(
        Run(clip=clip.id, origin=Origin.TRACKED, name="Ours"), truth.with_columns(track=TRACK + 10 * restarted)
    )
    workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name=NAME), truth.where((TRACK != 2) | (FRAME < 5)))
    return clip


def components(app):
    assert not app.exception and not app.error
    return [json.loads(each.proto.json) for each in app.get("bidi_component")]


def table(app, heading):
    [found] = [data for data in components(app) if data.get("heading") == heading]
    titles = [column["title"] for column in found["columns"]]
    return {
        row["label"]: {t: cell["text"] for t, cell in zip(titles, row["cells"], strict=True)} for row in found["rows"]
    }


def cards(app):
    return [card["title"] for data in components(app) for card in data.get("cards", [])]


def test_without_labels_the_pages_say_how_to_get_them(open_page):
    assert open_page("errors").subheader[0].value == "Nothing to score yet"
    assert open_page("datasets").subheader[0].value == "No labelled clips yet"


def test_every_section_draws(open_page, clip):
    app = open_page("errors")
    assert {name: row["Switches"] for name, row in table(app, "Tracker").items()} == {"Ours": "2", NAME: "0"}
    assert table(app, "Difficulty")["Small"]["Switches"] == "1"
    for section in ("Identities", "On the image", "Classes and curves", "Detection"):
        app.session_state["section"] = section
        assert components(app.run()) and app.get("plotly_chart")
    app.session_state["section"] = "Compare"
    assert table(app.run(), "On 1 shared clip") == {
        "Errors fixed": {"Switches": "0", "Misses": "35", "False": "0"},
        "Errors introduced": {"Switches": "2", "Misses": "0", "False": "0"},
    }


def test_a_link_opens_its_list_of_moments(open_page, workspace, clip):
    assert cards(open_page("errors", tracker="Ours", by="small", cell="true")) == ["Lost and restarted"]
    assert cards(open_page("errors", tracker="Ours", versus=NAME, change="fixed")) == ["Missed for 35 frames"]
    assert cards(open_page("errors", clip=clip.id, run=workspace.runs(clip.id)[0].id)) == ["Missed for 35 frames"]
    assert len(cards(open_page("errors", by="player", cell="x:y", match="?", show="?", moment="?", versus="?"))) == 2


def test_runs_on_degraded_video_have_a_breakdown_and_no_rank(open_page, workspace, clip):
    fogged = Run(clip=clip.id, origin=Origin.TRACKED, name="Ours", condition="fog 0.5", stop=10)
    workspace.add_run(fogged, walking_boxes(0))
    app = open_page("errors", clip=clip.id, run=fogged.id)
    assert table(app, "Tracker")["Ours"]["Misses"] == "0"
    assert table(app, "Degraded video")["fog 0.5"]["Misses"] == "30"
    assert cards(app) == ["Missed for 10 frames"] * 3


def notices(app):
    return " ".join(notice.text for notice in app.session_state["notices"]) if "notices" in app.session_state else ""


def address(app):
    return {name: value if isinstance(value, str) else value[-1] for name, value in app.query_params.items()}


def test_a_link_keeps_its_tracker_and_run_when_the_ranking_changes(open_page, workspace, clip):
    ours = next(run for run in workspace.runs() if run.name == "Ours")
    moment = f"{ours.id}:switch:3:23"
    sent = open_page("errors", tracker=ours.entry, moment=moment)
    unclicked = open_page("errors")
    links, listed = [address(sent), address(unclicked)], [cards(sent), cards(unclicked)]
    truth = workspace.stored_tracks(workspace.truth(clip.id).id)
    workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name="Perfect"), truth)
    rename_entry(workspace, ours.entry, "Renamed")
    assert [cards(open_page("errors", **link)) for link in links] == listed

    workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Ours"), truth)
    app = open_page("errors", **links[0])
    assert [data["selected"] for data in components(app) if "cards" in data] == [moment]
    next(button for button in app.button if button.label == "Show that one").click().run()
    assert table(app, "Tracker")["Renamed"]["Switches"] == "0" and not notices(app)


@pytest.mark.parametrize("gone", ["tracker", "versus", "clips", "moment"])
def test_a_link_to_what_has_gone_says_so(open_page, clip, gone):
    assert "was deleted" in notices(open_page("errors", **{gone: "0123456789ab"}))


def test_a_tracker_is_renamed_and_deleted_where_it_is_ranked(open_page, workspace, clip):
    entry = next(run.entry for run in workspace.runs() if run.name == "Ours")
    app = open_page("errors", tracker=entry)
    app.text_input(f"name-{entry}").set_value("Mine")
    app.button(f"rename-{entry}").click().run()
    assert set(table(app, "Tracker")) == {"Mine", NAME}
    app.button(f"delete-{entry}").click().run()
    assert set(table(app, "Tracker")) == {NAME} and notices(app) == "Moved the results of Mine for 1 clip to the trash."


@pytest.mark.parametrize("frames_without_a_job", [8000, 15])
def test_a_brief_run_is_ranked_apart_and_compared_on_its_frames(
    open_page, workspace, clip, monkeypatch, frames_without_a_job
):
    truth = workspace.stored_tracks(workspace.truth(clip.id).id)
    brief = workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Brief", stop=20), truth.between(0, 20))
    assert list(table(open_page("errors"), "Tracker"))[-1] == "Brief"
    monkeypatch.setattr(workbench, "FRAMES_WITHOUT_A_JOB", frames_without_a_job)
    app = open_page("errors", tracker=brief.entry, versus=NAME, section="Compare")
    assert bool(workspace.jobs.recent("score_runs")) == (frames_without_a_job == 15)
    worker.drain(workspace)
    assert table(app.run(), "On 1 shared clip")["Errors fixed"]["Misses"] == "15"


def test_conditions_are_not_pooled_where_there_is_no_undegraded_run(open_page, workspace, clip):
    for condition, players in (("fog 0.5", 1), ("clear", 3)):
        run = Run(clip=clip.id, origin=Origin.TRACKED, name="Stressed", condition=condition, stop=10)
        workspace.add_run(run, walking_boxes(10, players=players))
    assert table(open_page("errors", tracker=run.entry, breakdown="Clip"), "Clip")["Drill"]["Boxes"] == "30"


def test_a_datasets_clip_without_results_is_named(open_page, workspace, clip):
    workspace.update_clip(clip.id, dataset="League")
    other = workspace.add_clip(Clip(name="Derby", dataset="League", fps=25, frame_count=40, width=320, height=180))
    workspace.add_run(Run(clip=other.id, origin=Origin.TRUTH, name="Ground truth"), walking_boxes())
    assert any("Derby" in caption.value and "left out" in caption.value for caption in open_page("errors").caption)


def test_the_datasets_page_tells_namesakes_apart_and_links_to_a_list(open_page, workspace, clip):
    other = workspace.add_clip(Clip(name="Drill", fps=25, frame_count=10, width=320, height=180))
    workspace.add_run(Run(clip=other.id, origin=Origin.TRUTH, name="Ground truth"), walking_boxes(10, players=2))
    app = open_page("datasets", group=other.id, list="boxes")
    assert [row["Boxes"] for row in table(app, "Clip").values()] == ["140", "120", "20"]
    assert set(cards(app)) == {"2 people in the frame"}


def test_long_scoring_is_a_job(open_page, workspace, clip, monkeypatch):
    monkeypatch.setattr(workbench, "FRAMES_WITHOUT_A_JOB", 10)
    app = open_page("errors")
    assert not components(app) and workspace.jobs.recent("score_runs")
    worker.drain(workspace)
    assert len(table(app.run(), "Tracker")) == 2


def test_detection_is_sampled_by_all_its_boxes_when_only_the_ball_is_studied(workspace, monkeypatch):
    monkeypatch.setattr("touchline.core.metrics.detection.MAX_BOXES", 100)
    clip = workspace.add_clip(Clip(name="Drill", fps=25, frame_count=40, width=320, height=180))
    for origin in (Origin.TRUTH, Origin.TRACKED):
        workspace.add_run(Run(clip=clip.id, origin=origin, name="Same"), with_ball(walking_boxes(), 3))
    (ball,) = entries(workspace, [clip], subject="ball")
    assert "one frame in 2" in detection_scores(ball.scores).notes[0]


def test_the_other_choices_are_scored_ahead_once(open_page, workspace, clip):
    app = open_page("errors")
    worker.drain(workspace)
    app.run()
    assert len(workspace.jobs.recent("score_ahead")) == 1
    for entry in entries(workspace, [clip], "centre"):
        assert entry.runs[0].is_ready and has_detection_scores(entry.runs)


@pytest.mark.browser
def test_a_long_table_draws_its_last_row_when_scrolled_to(page, workspace, dashboard):
    for number in range(100):
        clip = workspace.add_clip(Clip(name=f"Clip {number:02}", fps=25, frame_count=3, width=320, height=180))
        workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), walking_boxes(3))
    page.goto(f"{dashboard.url}/datasets")
    listing = page.locator(".tl-table")
    expect(listing).to_contain_text("Clip 00", timeout=60_000)
    for _ in range(5):
        listing.evaluate("table => table.scrollTo(0, table.scrollHeight)")
        page.wait_for_timeout(200)
    assert listing.locator("tbody th").all_inner_texts()[1:] == [f"Clip {number:02}" for number in range(100)]


def test_the_datasets_page_measures_appearance_in_a_job(open_page, workspace, clip):
    app = open_page("datasets")
    row = table(app, "Clip")["Drill"]
    assert [row[name] for name in ("Frames", "Boxes", "Tracks", "Appearance")] == ["40", "120", "3", "–"]
    worker.drain(workspace)
    assert table(app.run(), "Clip")["Drill"]["Appearance"] != "–"
    assert len(app.get("plotly_chart")) == 2


@pytest.mark.browser
def test_two_clicks_lead_from_a_cell_to_the_playing_switch(page, clip, dashboard):
    page.goto(f"{dashboard.url}/errors?tracker=Ours")
    page.get_by_role("button", name="Small, Switches: 1", exact=True).click()
    expect(page.locator(".tl-cards button")).to_have_count(1, timeout=60_000)
    page.get_by_role("button", name=re.compile("ID 3 became 13")).click()

    player = page.locator(".tl-player")
    for name, value in {"playing": "true", "cue-frame": "23", "track": "3"}.items():
        expect(player).to_have_attribute(f"data-{name}", value, timeout=60_000)
    page.locator('.tl-player[data-frame="23"]').wait_for()
    expect(page.locator(".tl-table").first).to_contain_text(NAME)

    page.get_by_role("button", name="Ours, Switches: 2").click()
    expect(player).to_have_attribute("data-cue-frame", "9", timeout=60_000)
    page.keyboard.press("n")
    expect(player).to_have_attribute("data-cue-frame", "23", timeout=60_000)
