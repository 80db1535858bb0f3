import polars as pl
import pytest
from playwright.sync_api import expect

from touchline.core.domain.clip import Origin, Run
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import demo
from touchline.core.workspace.simulated import add_film


def press(page, label):
    return next(button for button in page.button if label in button.label).click().run()


def test_progress_shows_until_the_demo_is_removed_and_it_can_come_back(workspace, open_page):
    demo.start_demo(workspace)
    page = open_page("home")
    assert "filming clip 1 of 4" in page.get("progress")[0].proto.text
    page = page.button("delete-demo").click().run()
    assert not workspace.jobs.active() and not page.get("progress")
    assert "Nothing to play yet" in [heading.value for heading in page.subheader]
    assert press(page, "Add the simulated demo").get("progress")


@pytest.mark.browser
def test_the_clip_plays_and_a_number_leads_to_its_moment(workspace, dashboard, page):
    film = simulate_film(Sport.BASKETBALL, View.SIDE, 2, size=(480, 216))
    clip = add_film(workspace, film, "Hall", dataset=demo.DATASET)
    with_gap = film.truth.where((pl.col("track") != 3) | ~pl.col("frame").is_between(20, 29))
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Team tracker"), with_gap)
    page.goto(dashboard.url)
    player = page.locator(".tl-player")
    expect(player).to_have_attribute("data-playing", "true", timeout=90_000)
    expect(page.get_by_text("Simulated", exact=True).first).to_be_visible()
    page.get_by_role("button", name="0.4 s longest miss").click()
    expect(player).to_have_attribute("data-cue-frame", "20", timeout=30_000)
    expect(player).to_have_attribute("data-track", "3")
    expect(page.get_by_role("button", name="Remove the demo")).to_be_in_viewport(timeout=30_000)
