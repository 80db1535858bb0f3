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
from touchline.core.workspace import actions, activities, activity_store, worker
from touchline.core.workspace.inputs import check_output
from touchline.dashboard import context
from touchline.dashboard.bench.activities_page import click_cell
from touchline.dashboard.launch import settle


def import_answers(workspace, stored, table, path, name="Mine", pixels=False):
    table.write_csv(path)
    return activities.add_predictions(workspace, stored, name, read_answers(path), pixels)


def press(page, label):
    return next(button for button in page.button if button.label == label).click().run()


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
    return activity_store.activity_set(workspace, stored.id)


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

    # The window that was chosen in one list is not looked for in the next.
    player.click()
    page.keyboard.press("n")
    page.wait_for_url("**window=**")
    settle(page)
    click_cell(page, "PASS", "PASS")
    page.locator("strong:text('PASS recognised')").wait_for()
    settle(page)
    assert not page.get_by_text("This link's").count()


def test_windows_whose_folder_has_moved_can_be_removed(workspace, stored, open_page, tmp_path):
    (tmp_path / "set").rename(tmp_path / "elsewhere")
    shown = open_page("activities")
    assert shown.error
    shown = shown.button(f"delete-{stored.id}").click().run()
    assert activity_store.activity_sets(workspace) == []
    press(shown, "Undo")
    assert activity_store.activity_sets(workspace) == [stored]


def test_a_cell_lists_its_windows_most_confident_first(stored, open_page):
    shown = open_page("activities")
    listed = next(table.value for table in shown.dataframe if "Window" in table.value)
    assert not shown.exception and not shown.error
    assert list(listed["Label"]) == ["HIGH PASS"] * 3 and listed["Confidence"].is_monotonic_decreasing
    assert any("not SoccerNet-GAR's" in text.value for text in shown.markdown)


def test_the_pair_and_the_two_models_are_compared(workspace, stored, open_page, tmp_path):
    truth = activities.set_items(workspace, stored).select("id", "label")
    import_answers(workspace, stored, truth, tmp_path / "perfect.csv", "Eyes", pixels=True)
    assert open_page("activities", tab="What separates a pair").selectbox[-1].value.startswith("Highest the ball rises")
    shown = open_page("activities", tab="Positions against pixels")
    assert [button.label[-1] for button in shown.button if "alone right" in button.label] == ["0", "3"]
    assert not shown.exception and not shown.error


def test_predictions_of_one_name_stay_apart_and_strangers_are_refused(workspace, stored, tmp_path):
    truth = activities.set_items(workspace, stored).select("id", "label")
    second = import_answers(workspace, stored, truth, tmp_path / "again.csv")
    assert import_answers(workspace, stored, truth, tmp_path / "again.csv") == second
    both = activity_store.activity_set(workspace, stored.id).entries
    wrong = [
        activities.verdict(workspace, stored, entry).table.filter(pl.col("label") != pl.col("predicted"))
        for entry in both
    ]
    assert [entry.name for entry in both] == ["Mine", "Mine (2)"] and list(map(len, wrong)) == [3, 0]
    with pytest.raises(TouchlineError, match="same split"):
        import_answers(workspace, stored, truth.with_columns(pl.col("id") + "x"), tmp_path / "other.csv")


def test_predictions_are_renamed_deleted_and_put_back_beside_a_namesake(workspace, stored, tmp_path, open_page):
    (entry,) = stored.entries
    shown = open_page("activities")
    shown.text_input(f"name-{entry.id}").set_value("Baseline")
    shown = shown.button(f"rename-{entry.id}").click().run().button(f"delete-{entry.id}").click().run()
    assert not activity_store.activity_set(workspace, stored.id).entries
    truth = activities.set_items(workspace, stored).select("id", "label")
    import_answers(workspace, stored, truth, tmp_path / "new.csv", "Baseline")
    assert press(shown, "Undo").selectbox("pick-model").options == ["Baseline", "Baseline (2)"]
    assert len(activities.predictions(workspace, stored, entry).table) == len(truth)


def test_sets_of_one_name_keep_their_numbers(workspace, stored, tmp_path):
    for set_id in ("z", "0"):  # as an earlier version stored them
        old = stored.model_copy(update={"id": set_id})
        workspace.documents.put(*old.document, old)
    names = {each.id: each.name for each in activity_store.activity_sets(workspace)}
    assert names == {"0": stored.name, stored.id: f"{stored.name} (2)", "z": f"{stored.name} (3)"}
    workspace.trash.put(activity_store.set_deletion(workspace, stored))
    new = activities.add_dataset(workspace, tmp_path / "set", open_dataset(tmp_path / "set"), id="00")
    assert [activity_store.activity_set(workspace, each).name for each in "0z"] == [names["0"], names["z"]]
    with pytest.raises(TouchlineError, match="is taken"):
        activity_store.rename_set(workspace, new, names["z"])


@pytest.mark.parametrize("name", ["set", "model", "window"])
def test_a_link_to_what_has_gone_says_so(stored, open_page, name):
    assert any(f"link\\'s {name}" in text.value for text in open_page("activities", **{name: "gone"}).markdown)


def test_events_outside_the_tracks_are_told_on_the_page(workspace, tracked, open_page):
    events = pl.DataFrame({"frame": [100, 200, 9000], "label": "PASS"})
    activities.add_events(workspace, tracked[2], events, Definitions.EVERYDAY)
    assert "Left out 1 of 3 events" in open_page("activities").warning[0].value


def test_undo_brings_back_the_correction_before(workspace, tracked):
    _, clip, run = tracked
    workspace.documents.write(clip.id, "action-corrections", b'{"actions": {"100": "SHOT", "300": "OUT"}}')
    actions.correct(workspace, clip, 102, Action.GOAL)
    actions.correct(workspace, clip, 102, None)
    seen = []
    for _ in range(4):
        seen.append(dict(actions.clip_actions(workspace, clip, run).select("frame", "label").rows()))
        actions.undo_correction(workspace, clip)
    assert seen == [{300: "OUT"}, {102: "GOAL", 300: "OUT"}, {100: "SHOT", 300: "OUT"}, {100: "SHOT"}]


def test_a_dataset_whose_links_leave_the_allowed_folders_is_refused(workspace, tmp_path, monkeypatch):
    root = write_miniature(tmp_path / "open" / "gar", splits=["test"], labels=["PASS"])
    monkeypatch.setenv("TOUCHLINE_ALLOW", str(tmp_path / "open"))
    assert activities.add_allowed_dataset(workspace, root, "test").definitions is Definitions.BENCHMARK
    clip = root / "test" / "clip_000000.parquet"
    for read in (clip, root / "annotations_test.json"):
        with pytest.raises(TouchlineError, match="one of the inputs"):
            check_output(read)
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
    assert activity_store.activity_sets(workspace) == []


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
    shown.query_params["action-frame"] = str(first)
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
    (stored,) = activity_store.activity_sets(workspace)
    assert stored.simulated and len(stored.entries) == 2 and len(actions.clip_actions(workspace, clip, run))
    assert activities.set_windows(workspace, stored).frames([0]).std() > 10
    assert not open_page("activities").exception
    workspace.delete_clip(clip.id)
    workspace.trash.empty()
    assert activity_store.activity_sets(workspace) == [] and not workspace.files(clip.id).exists()
