import numpy as np
import pytest

from touchline.core.domain.clip import Origin
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace.following import true_boxes
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.sot_library import add_sot_dataset, import_sot_results
from touchline.core.workspace.stress import sweeps
from touchline.core.workspace.worker import drain
from touchline.dashboard.launch import settle


@pytest.fixture
def clip(workspace):
    return add_film(workspace, simulate_film("soccer", "broadcast", 0.4, size=(640, 360)), "Film", dataset="Demo")


def named(elements, label):
    return next(element for element in elements if element.label == label)


def texts(app):
    assert not app.exception and not app.error
    return " ".join(element.value.replace("\\", "") for element in [*app.markdown, *app.caption, *app.subheader])


def test_each_view_says_what_is_missing(open_page):
    assert "No video yet" in texts(open_page("visibility"))
    assert "No results to compare yet" in texts(open_page("visibility", view="Benchmark"))


def test_a_labelled_target_is_followed_and_the_clip_tagged(open_page, workspace, clip):
    app = open_page("visibility")
    named(app.multiselect, "What makes this clip hard?").select("Fog").run()
    assert workspace.clip(clip.id).tags == ("Fog",)
    named(app.selectbox, "Target").set_value(min(true_boxes(workspace, clip, 0))).run()
    named(app.button, "Follow").click().run()
    drain(workspace)
    assert "first loss" in texts(app.run())
    (run,) = workspace.runs(clip.id, [Origin.FOLLOWED])
    app.button(f"delete-{run.id}").click().run()
    assert [trashed.runs for trashed in workspace.trash.contents()] == [[run]]


def test_a_stress_test_is_started_and_charted(open_page, workspace, clip):
    app = open_page("visibility", view="Stress test")
    for name in ("Rain", "Low light", "Occlusion"):
        named(app.checkbox, name).uncheck()
    named(app.toggle, "Track the whole team").set_value(False)
    named(app.button, "Run the stress test").click().run()
    drain(workspace)
    assert {run.condition for run in workspace.runs(clip.id, [Origin.FOLLOWED])} == {"clear", "fog 0.4", "fog 0.8"}
    assert "Following one target" in texts(app.run())
    (sweep,) = sweeps(workspace, clip)
    app.button(f"delete-{sweep.id}").click().run()
    assert not sweeps(workspace, clip) and not workspace.runs(clip.id, [Origin.FOLLOWED])
    named(app.button, "Undo").click().run()
    assert "Following one target" in texts(open_page("visibility", view="Stress test", test=sweep.id))


def test_the_benchmark_names_a_tracker_that_lacks_a_sequence(open_page, workspace, tmp_path):
    for folder, names in {"set/anno": "abc", "results/Most": "ab", "results/Few": "a"}.items():
        (tmp_path / folder).mkdir(parents=True)
        for name in names:
            np.savetxt(tmp_path / folder / f"{name}.txt", [[20, 20, 30, 30]] * 5)
    add_sot_dataset(workspace, tmp_path / "set")
    import_sot_results(workspace, tmp_path / "results")
    said = texts(open_page("visibility", view="Benchmark"))
    assert "Sequences: 2 of 3" in said and "Most has no result for 1 of 3 sequences (c)" in said
    assert "Few is not among the chosen trackers and has no result for 2 of 3 sequences (b, c)" in said


@pytest.mark.browser
def test_a_cell_leads_to_its_worst_sequence(workspace, dashboard, page, tmp_path):
    boxes = np.array([[20 + frame, 20, 30, 30] for frame in range(40)])
    for folder in ("set/anno", "Drifter"):
        (tmp_path / folder).mkdir(parents=True)
    for name, lost_at in (("misty", 30), ("murky", 20), ("wet", 5)):
        np.savetxt(tmp_path / "set" / "anno" / f"{name}.txt", boxes)
        np.savetxt(tmp_path / "Drifter" / f"{name}.txt", boxes + 100 * (np.arange(40) >= lost_at)[:, None])
    for added in add_sot_dataset(workspace, tmp_path / "set"):
        workspace.update_clip(added.id, tags=["Low-light" if added.name == "wet" else "Fog"])
    import_sot_results(workspace, tmp_path / "Drifter")
    page.goto(f"{dashboard.url}/visibility?view=Benchmark")
    settle(page)
    cell = page.locator(".st-key-sot-heat-map .point").first
    cell.scroll_into_view_if_needed()
    cell.click(force=True)
    page.get_by_text("Weather Conditions: worst first for Drifter").wait_for()
    settle(page)
    numbers = page.locator(".st-key-sot-heat-map .textpoint text")
    assert numbers.evaluate_all("all => all.map(text => getComputedStyle(text).fillOpacity)") == ["1", "1"]
    listed = page.locator(".st-key-sot-sequences table").inner_text()
    assert listed.index("murky") < listed.index("misty") and "wet" not in listed
    page.locator(".tl-player[data-cue-frame='5']").wait_for()
