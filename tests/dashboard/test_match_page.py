import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from builders import add_positions, numbered_video

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch import maps
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace.bookmarks import bookmarks
from touchline.core.workspace.library import add_path
from touchline.core.workspace.match import spell
from touchline.dashboard.charts import pitch_maps
from touchline.dashboard.launch import settle

TABS = ["Players", "Pitch maps", "Team shape", "Forecast", "Actions", "Bookmarks", "Set-up", "Export"]


@pytest.fixture
def match(workspace):
    played = simulate_match(Sport.SOCCER, 12, seed=3)
    return add_positions(workspace, played.tracks, roster=played.roster, simulated=True)


def on_tab(page, tab):
    page.session_state["tab"] = tab
    return page.run()


@pytest.mark.parametrize("tab", TABS)
def test_every_tab_opens_on_tracking_data_without_video(match, open_page, tab):
    page = on_tab(open_page("match"), tab)
    assert not page.exception and not page.error
    assert len(page.tabs[TABS.index(tab)].children) > 0


def test_a_bookmark_is_kept(workspace, match, open_page):
    page = on_tab(open_page("match"), "Bookmarks")
    page.text_input[0].set_value("Press")
    page.button(key="add-bookmark").click()
    on_tab(page, "Bookmarks")
    assert [mark.label for mark in bookmarks(workspace, match[0].id)] == ["Press"]


def test_an_untracked_clip_says_how_to_get_the_rest(workspace, tmp_path, open_page):
    add_path(workspace, numbered_video(tmp_path / "a.mp4"))
    assert open_page("match").subheader[0].value == "Track this clip first"


@pytest.mark.parametrize("sport", Sport)
def test_a_player_on_a_corner_is_on_that_corner_of_each_map(workspace, sport):
    pitch = Pitch.standard(sport)
    x, y = pitch.landmarks()["Right corner, near"]
    clip, run = add_positions(workspace, Tracks.of(frame=np.arange(30), track=7, team=0, x=x, y=y), pitch=pitch)
    moves = spell(workspace, run).moves
    layers = [
        pitch_maps.trajectories(maps.trajectory_steps(moves), clip, {7: "Seven"}, None),
        pitch_maps.players(maps.average_positions(moves), clip, {7: "Seven"}, {})[0],
    ]
    drawn = {
        layer["id"]: layer["data"]
        for layer in json.loads(pitch_maps.pitch_deck(pitch, over=layers).to_json())["layers"]
    }
    assert {(mark["x"], mark["y"]) for name in ("steps", "players") for mark in drawn[name]} == {(x, y)}
    hottest = maps.heat_map(moves, pitch).filter(pl.col("heat") == 1).row(0, named=True)
    assert (hottest["x"] + hottest["length"] / 2, hottest["y"] + hottest["width"] / 2) == pytest.approx((x, y))


@pytest.mark.browser
def test_a_click_on_the_map_seeks_to_when_the_player_was_there(workspace, dashboard, page):
    frames = np.arange(250)
    # From the centre spot to the near right: on screen, to the right and down.
    add_positions(workspace, Tracks.of(frame=frames, track=7, team=0, x=frames / 8, y=frames / 12))
    page.goto(f"{dashboard.url}/match")
    page.get_by_role("tab", name="Pitch maps").click()
    page.get_by_text("Average positions").click()
    page.wait_for_timeout(500)
    settle(page)
    deck = page.get_by_test_id("stDeckGlJsonChart").locator("canvas")
    deck.scroll_into_view_if_needed()
    box = deck.bounding_box()
    pixels = 2 ** pitch_maps.pitch_deck(Pitch.standard(Sport.SOCCER)).initial_view_state.zoom
    place = box["x"] + box["width"] / 2 + 124.5 / 8 * pixels, box["y"] + box["height"] / 2 + 124.5 / 12 * pixels
    for _ in range(60):
        page.mouse.move(place[0] + 1, place[1])
        page.mouse.move(*place)
        page.wait_for_timeout(300)
        if page.locator(".deck-tooltip:visible").count():
            break
    page.mouse.click(*place)
    page.wait_for_selector(".tl-player[data-track='7']:is([data-frame='124'], [data-frame='125'])")


@pytest.mark.browser
def test_controls_work_while_the_clip_plays_and_the_address_keeps_the_paused_frame(workspace, dashboard, page):
    clip, _ = add_positions(workspace, Tracks.of(frame=np.arange(9000), track=7, team=0, x=1.0, y=2.0))
    page.goto(f"{dashboard.url}/match?tab=Bookmarks&track=7")
    page.get_by_role("textbox", name="Label").fill("Press")
    player = page.locator(".tl-player")
    player.evaluate("root => root.player.togglePlay()")
    page.wait_for_function("root => root.player.clock.frame > 60", arg=player.element_handle())
    page.get_by_role("button", name="Bookmark this moment").dblclick(delay=150)
    latest = int(player.get_attribute("data-frame"))
    page.get_by_role("button", name="Delete").wait_for()
    settle(page)
    [mark] = bookmarks(workspace, clip.id)
    assert mark.label == "Press" and 60 < mark.frame <= latest

    page.get_by_role("tab", name="Players").click()
    page.get_by_role("textbox", name="Name").fill("Ann")
    page.get_by_role("button", name="Save").click()
    player.get_by_text("Ann").wait_for()

    player.evaluate("root => { root.player.clock.pause(); root.player.seek(4321) }")
    page.wait_for_url("**frame=4321**")
    page.get_by_role("slider").last.press("ArrowLeft")
    page.wait_for_url(lambda address: "range=" in address and "frame=4321" in address)

    # Here the player is in a fragment of its own, and the clip's picker is not.
    add_positions(workspace, Tracks.of(frame=np.arange(50), track=1, team=0, x=1.0, y=2.0), name="Other")
    page.goto(f"{dashboard.url}/watch?clip={clip.id}")
    player.evaluate("root => root.player.togglePlay()")
    page.wait_for_function("root => root.player.clock.frame > 5", arg=player.element_handle())
    page.get_by_role("combobox", name="Clip").click()
    page.get_by_role("option", name="Other").click()
    player.get_by_text("/ 0:02.0").wait_for()


@pytest.mark.browser
def test_back_returns_to_the_last_page_as_it_was(match, dashboard, page):
    page.goto(f"{dashboard.url}/watch?frame=40")
    page.locator(".tl-player[data-frame='40']").wait_for()
    settle(page)
    page.get_by_role("link", name="Match").click()
    page.get_by_role("tab", name="Players").wait_for()
    settle(page)
    page.go_back()
    assert "/watch?" in page.url and "frame=40" in page.url


@pytest.mark.browser
def test_charts_load_ahead_and_a_click_on_one_seeks(match, dashboard, page):
    with page.expect_response(lambda response: "/PlotlyChart." in response.url and response.url.endswith(".js")):
        page.goto(f"{dashboard.url}/match")
    page.get_by_role("tab", name="Team shape").click()
    last = page.locator(".st-key-shape .subplot.xy4 .point").last
    last.hover(force=True)
    page.locator(".st-key-shape .hovertext").wait_for()
    last.click(force=True)
    cued = page.locator(".tl-player[data-cue-frame]:not([data-cue-frame='0'])").get_attribute("data-cue-frame")
    assert int(cued) > 0.95 * match[0].frame_count


@pytest.mark.browser
@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")
def test_the_server_forecasts_and_previews_an_export_without_torch(match, dashboard, page):
    page.goto(f"{dashboard.url}/match")
    page.get_by_role("tab", name="Forecast").click()
    page.get_by_text("Average miss").wait_for()
    with page.expect_response(lambda response: "/pictures/" in response.url) as picture:
        page.get_by_role("tab", name="Export").click()
    assert picture.value.body().startswith(b"\xff\xd8")
    assert "libtorch" not in Path(f"/proc/{dashboard.process.pid}/maps").read_text()


def two_halves(workspace):
    """Team 0 stands left of team 1 for 10 s, and then they change ends."""
    frame, track = np.indices((500, 8)).reshape(2, -1)
    x = np.where(frame < 250, 1, -1) * (10.0 * track - 35) + frame / 100
    return add_positions(workspace, Tracks.of(frame=frame, track=track, team=track // 4, x=x, y=3.0 * track))


def save_periods(open_page, **second_half):
    page = open_page("match", tab="Set-up")
    first_half = {"name": "First half", "stop": "0:10", "attacks": "right"}
    edits = {"edited_rows": {0: first_half}, "added_rows": [{"name": "Second half", **second_half}], "deleted_rows": []}
    next(button for button in page.button if button.label == "Save periods").click()
    states = page._tree.get_widget_states()
    states.widgets.add(id=page.dataframe[0].proto.id, string_value=json.dumps(edits))
    return page._run(states)


@pytest.mark.parametrize(
    ("second_half", "cause"),
    [
        ({"start": "0:10"}, "has no end"),
        ({"start": "0:10", "stop": "0:30"}, "within the clip"),
        ({"start": "0:10", "stop": "0:20", "attacks": "right"}, "attack to the left"),
    ],
)
def test_a_bad_period_is_refused_in_place(workspace, open_page, second_half, cause):
    clip, _ = two_halves(workspace)
    page = save_periods(open_page, **second_half)
    assert cause in page.error[0].value and not workspace.clip(clip.id).periods
    assert "Save camera" in [button.label for button in page.button]


def test_a_new_period_takes_its_direction_from_the_tracks(workspace, open_page):
    clip, _ = two_halves(workspace)
    save_periods(open_page, start="0:10", stop="0:20")
    periods = workspace.clip(clip.id).periods
    assert [(period.stop, period.first_team_attacks) for period in periods] == [(250, "right"), (500, "left")]


def test_the_address_holds_the_tab_range_and_map(workspace, open_page):
    two_halves(workspace)
    page = open_page("match", tab="Pitch maps", range="51-100", map="Heat map")
    assert (page.select_slider[0].value, page.radio[0].value) == (("0:02.0", "0:04.0"), "Heat map")
    page.select_slider[0].set_range("0:02.0", "0:12.0").run()
    assert page.query_params["range"] in ("51-300", ["51-300"])


def test_a_clip_without_a_rate_is_asked_for_one_before_any_speed(workspace, open_page):
    clip, _ = two_halves(workspace)
    workspace.update_clip(clip.id, fps_assumed=True)
    page = open_page("match")
    assert not page.tabs
    page.number_input[0].set_value(50)
    assert page.button(key="rate-save").click().run().tabs and workspace.clip(clip.id).seconds == 10
