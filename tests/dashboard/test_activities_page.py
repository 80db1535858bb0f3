import polars as pl
import pytest
from builders import add_positions
from gar_miniature import write_miniature
from streamlit.testing.v1 import AppTest

from touchline.core.activity.datasets import simulated_set, write_dataset
from touchline.core.activity.sources import open_dataset
from touchline.core.domain.actions import Action, Definitions
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Sport
from touchline.core.formats.activity_labels import read_answers
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace import actions, activities, worker
from touchline.dashboard import context
from touchline.dashboard.bench.activities_page import click_cell


def import_answers(workspace, stored, table, path, name="Mine", pixels=False):
    table.write_csv(path)
    return activities.add_predictions(workspace, stored, name, read_answers(path), pixels)


@pytest.fixture
def stored(workspace, tmp_path):
    """Predictions that take every HIGH PASS for a PASS, the last most confidently."""
    write_dataset(tmp_path / "set", "test", [simulated_set("test", 0, 3)])
    windows = open_dataset(tmp_path / "set")
    stored = activities.add_dataset(workspace, tmp_path / "set", windows)
    answers = windows.items.select(
        "id", pl.col("label").replace("HIGH PASS", "PASS"), confidence=pl.int_range(pl.len()) / 100
    )
    import_answers(workspace, stored, answers, tmp_path / "answers.csv")
    return activities.activity_set(workspace, stored.id)


@pytest.fixture
def tracked(workspace):
    match = simulate_match(Sport.SOCCER, 40, seed=2)
    return match, *add_positions(workspace, match.tracks, roster=match.roster)


@pytest.mark.browser
def test_the_high_pass_cell_leads_to_a_playing_window(stored, dashboard, page):
    page.goto(f"{dashboard.url}/activities?true=OUT&predicted=GOAL")
    page.get_by_text("There are no such windows").wait_for()
    click_cell(page, "HIGH PASS", "PASS")
    page.locator("strong:text('HIGH PASS taken for PASS')").wait_for()
    player = page.locator(".tl-player[data-playing=true]")
    first = player.get_attribute("data-frame")
    page.locator(f".tl-player[data-playing=true]:not([data-frame='{first}'])").wait_for()
    assert "true=HIGH+PASS" in page.url.replace("%20", "+")


def test_windows_whose_folder_has_moved_can_be_removed(workspace, stored, open_page, tmp_path):
    (tmp_path / "set").rename(tmp_path / "elsewhere")
    shown = open_page("activities")
    next(button for button in shown.button if button.label.startswith("Remove these windows")).click().run()
    assert activities.activity_sets(workspace) == []


def test_a_cell_lists_its_windows_most_confident_first(stored, open_page):
    shown = open_page("activities")
    listed = next(table.value for table in shown.dataframe if "Window" in table.value)
    assert not shown.exception and not shown.error
    assert list(listed["Label"]) == ["HIGH PASS"] * 3 and listed["Confidence"].is_monotonic_decreasing
    assert any("not SoccerNet-GAR's" in text.value for text in shown.markdown)


def test_the_pair_and_the_two_models_are_compared(workspace, stored, open_page, tmp_path):
    truth = activities.set_items(workspace, stored).select("id", "label")
    import_answers(workspace, stored, truth, tmp_path / "perfect.csv", "Eyes", pixels=True)
    shown = open_page("activities")
    shown.session_state["view"] = "What separates a pair"
    assert shown.run().selectbox[-1].value.startswith("Highest the ball rises")
    shown.session_state["view"] = "Positions against pixels"
    assert [button.label[-1] for button in shown.run().button if "alone right" in button.label] == ["0", "3"]
    assert not shown.exception and not shown.error


def test_predictions_replace_their_namesake_and_strangers_are_refused(workspace, stored, tmp_path):
    truth = activities.set_items(workspace, stored).select("id", "label")
    entry = import_answers(workspace, stored, truth, tmp_path / "again.csv")
    assert activities.activity_set(workspace, stored.id).entries == (entry,)
    with pytest.raises(TouchlineError, match="same split"):
        import_answers(workspace, stored, truth.with_columns(pl.col("id") + "x"), tmp_path / "other.csv")


def test_a_dataset_whose_links_leave_the_allowed_folders_is_refused(workspace, tmp_path, monkeypatch):
    root = write_miniature(tmp_path / "open" / "gar", splits=["test"], labels=["PASS"])
    monkeypatch.setenv("TOUCHLINE_ALLOW", str(tmp_path / "open"))
    assert activities.add_allowed_dataset(workspace, root, "test").definitions is Definitions.BENCHMARK
    clip = root / "test" / "clip_000000.parquet"
    clip.symlink_to(clip.rename(tmp_path / "private.parquet"))
    with pytest.raises(TouchlineError, match="outside the folders"):
        activities.add_allowed_dataset(workspace, root, "test")


def test_a_clips_events_are_scored_and_go_with_the_clip(workspace, tracked, open_page):
    match, clip, run = tracked
    stored = activities.add_events(workspace, run, match.events.select("frame", label="action"), Definitions.BENCHMARK)
    activities.submit_predictions(workspace, stored, "positions", "Positions")
    worker.drain(workspace)
    shown = open_page("activities")
    assert not shown.exception and "They differ on" in shown.warning[0].value
    workspace.delete_clip(clip.id)
    assert activities.activity_sets(workspace) == []


def panel(clip, run):
    from touchline.dashboard.context import workspace
    from touchline.dashboard.widgets.action_panel import action_panel

    action_panel(workspace(), clip, run)


def test_actions_are_found_and_corrections_outlive_another_search(workspace, tracked):
    _, clip, run = tracked
    context.workspace.cache_clear()
    shown = AppTest.from_function(panel, args=(clip, run), default_timeout=60).run()
    shown.button[0].click().run()
    worker.drain(workspace)
    first, second, *rest = actions.clip_actions(workspace, clip, run)["frame"]
    shown.session_state[f"action-frame-{clip.id}"] = first
    shown.run().selectbox[0].select("GOAL").run()
    actions.correct(workspace, clip, second + 2, None)
    actions.submit_search(workspace, clip, run)
    worker.drain(workspace)
    listed = actions.clip_actions(workspace, clip, run)
    assert listed["frame"].to_list() == [first, *rest] and listed.row(0)[2:] == (Action.GOAL, None, True)
    next(button for button in shown.run().button if button.label == "Undo").click().run()
    assert not shown.exception and len(shown.dataframe[0].value) == len(rest) + 2


def test_the_demo_fills_the_page_and_leaves_with_its_clips(workspace, monkeypatch, open_page):
    monkeypatch.setattr("touchline.core.workspace.tasks.demo_activity._MOST_OF_AN_ACTION", 1)
    clip, run = add_positions(workspace, simulate_match(Sport.SOCCER, 10).tracks, simulated=True, dataset="Demo")
    workspace.jobs.submit("demo_activity", "Demo")
    worker.drain(workspace)
    (stored,) = activities.activity_sets(workspace)
    assert stored.simulated and len(stored.entries) == 2 and len(actions.clip_actions(workspace, clip, run))
    assert activities.set_windows(workspace, stored).frames([0]).std() > 10
    assert not open_page("activities").exception
    workspace.delete_clip(clip.id)
    assert activities.activity_sets(workspace) == [] and not workspace.files(clip.id).exists()
