"""The player in Chromium. Exact frames are read from the canvas's pixels, in Firefox too."""

import shutil
from fractions import Fraction
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from builders import BITS, add_positions, numbered_video, walking_boxes
from marionette_driver.marionette import Marionette
from mending_cases import crossed, store_doubts
from playwright.sync_api import expect

from touchline.core.domain.clip import LinkedView, Origin, Run
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking.base import Doubt
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard import launch

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

FRAMES, FIRST_LEFT, STRIDE = 70, 8, 4
FRAME_EXACT = Path(__file__).with_name("frame_exact.js").read_text()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server for all of these tests: each adds clips of its own."""
    workspace = Workspace(tmp_path_factory.mktemp("player") / "workspace")
    with launch.running_server(workspace.root, "--no-demo", "--allow", str(tmp_path_factory.getbasetemp())) as server:
        yield workspace, server.url


@pytest.fixture(scope="module")
def firefox(served, tmp_path_factory):
    """Playwright drives only its own build of Firefox, so the installed one gets Mozilla's driver."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("No Firefox was found.")
    log = str(tmp_path_factory.mktemp("firefox") / "gecko.log")
    driver = Marionette(bin=path, port=0, headless=True, gecko_log=log, prefs={"network.dns.disabled": True})
    try:
        driver.start_session({"timeouts": {"script": 300_000}})
        driver.set_window_rect(width=1366, height=900)
        driver.navigate(f"{served[1]}/?token={launch.TOKEN}")
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def evaluate_at(request):
    """Open an address, and call a JavaScript function there."""

    def in_chromium(url, function, argument):
        page = request.getfixturevalue("page")
        page.goto(url)
        return page.evaluate(function, argument)

    def in_firefox(url, function, argument):
        driver = request.getfixturevalue("firefox")
        driver.navigate(url)
        return driver.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)

    return {"chromium": in_chromium, "firefox": in_firefox}[request.param]


def add_run(workspace, path, tracks, **video):
    clip = add_video(workspace, open_video(numbered_video(path, FRAMES, **video)), name=path.stem)
    return clip, workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Tracker"), tracks)


def player_at(page, frame):
    player = page.locator(".tl-player")
    expect(player).to_have_attribute("data-frame", str(frame))
    page.wait_for_function(
        "root => root.player.layers.every(l => l.tracks.at(root.player.clock.frame))", arg=player.element_handle()
    )
    player.evaluate("root => root.player.draw()")
    return player


def click_at(page, panel, x, y, **options):
    place = page.locator(".tl-player").evaluate(
        f"root => [root.player.{panel}.view.x({x}), root.player.{panel}.view.y({y})]"
    )
    page.locator(f".{panel} canvas").first.click(position={"x": place[0], "y": place[1]}, **options)


def query(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


@pytest.mark.parametrize(
    "video",
    [{}, {"fps": Fraction(30000, 1001)}, {"variable": True}, {"rotation": 90}],
    ids=["b-frames", "29.97", "variable-rate", "rotated"],
)
def test_every_overlay_sits_on_its_own_frame(served, evaluate_at, tmp_path, video):
    workspace, url = served
    frames = np.arange(FRAMES)
    box = Tracks.of(frame=frames, track=1, left=FIRST_LEFT + STRIDE * frames, top=120.0, width=20.0, height=50.0)
    clip, _ = add_run(workspace, tmp_path / "numbered.mp4", box, **video)
    plan = {"bits": BITS, "firstLeft": FIRST_LEFT, "stride": STRIDE}
    plan |= {"seeks": [69, 29, 60, 60, 9], "keys": ["ArrowRight", "ArrowLeft", "End", "Home"]}
    shown = evaluate_at(f"{url}/watch?clip={clip.id}&frame=41", FRAME_EXACT, plan)
    assert shown["paused"] == [[frame] * 3 for frame in (41, 69, 29, 60, 60, 9, 10, 9, 69, 0)]

    seen = shown["playing"]
    assert [reading for reading in seen if len(set(reading)) > 1] == []
    assert seen[-1][0] == FRAMES - 1
    assert len({reading[0] for reading in seen}) > 3


def test_the_address_holds_the_moment_and_a_zoomed_pause_is_sharp(served, page, tmp_path):
    workspace, url = served
    clip, run = add_run(workspace, tmp_path / "walk.mp4", walking_boxes(FRAMES))
    page.goto(f"{url}/watch?clip={clip.id}&frame=20")
    player = player_at(page, 20)
    click_at(page, "stage", 110, 100)
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**frame=21*track=2*")
    assert query(page) == {"clip": clip.id, "run": run.id, "frame": "21", "track": "2"}

    page.reload()
    expect(player_at(page, 21)).to_have_attribute("data-track", "2")
    page.keyboard.press("+")
    expect(page.locator(".stage")).to_have_attribute("data-sharp", "true")
    page.keyboard.press("Escape")
    expect(player).to_have_attribute("data-track", "")


def test_a_doubt_is_swapped_with_one_key_and_edits_are_undone(served, page, tmp_path):
    workspace, url = served
    truth = walking_boxes(FRAMES)
    clip, run = add_run(workspace, tmp_path / "swap.mp4", crossed(truth, 35))
    store_doubts(workspace, run, Doubt(35, 1, 2, 0.5, "They cross."), Doubt(10, 2, 3, 0.1, "They meet."))
    page.goto(f"{url}/watch?clip={clip.id}")
    page.get_by_text("Mend", exact=True).click()
    page.get_by_role("button", name="IDs 1 and 2").click()
    player = page.locator(".tl-player")
    expect(player).to_have_attribute("data-cue-frame", "35")
    expect(player).to_have_attribute("data-playing", "true")

    page.keyboard.press("s")
    expect(player).to_have_attribute("data-cue-frame", "10")
    assert load_tracks(workspace, run).table.equals(truth.table)
    page.keyboard.press("k")
    expect(page.get_by_text("Every doubt is settled.")).to_be_visible()
    expect(player).to_have_attribute("data-playing", "false")

    player.evaluate("root => { root.player.zoomBy(0); root.player.seek(0) }")
    player_at(page, 0)
    click_at(page, "stage", 150, 100)
    page.keyboard.press("d")
    expect(page.get_by_role("button", name="Export (2 edits)")).to_be_visible()
    assert load_tracks(workspace, run).ids() == [1, 2]
    page.wait_for_function("root => root.player.layers[0].rows(0).length === 2", arg=player.element_handle())
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Export (1 edit)")).to_be_visible()
    assert load_tracks(workspace, run).ids() == [1, 2, 3]


def test_tracks_without_video_play_on_the_pitch(served, page):
    workspace, url = served
    frame, player = np.indices((300, 2)).reshape(2, -1)
    corners = Tracks.of(frame=frame, track=player + 1, team=player, x=105 * (player - 0.5), y=68 * (player - 0.5))
    clip, _ = add_positions(workspace, corners)
    page.goto(f"{url}/watch?clip={clip.id}&frame=290")
    root = player_at(page, 290)
    click_at(page, "pitch", 52.5, 34)
    expect(root).to_have_attribute("data-track", "2")
    x, y, width, height = root.evaluate(
        "({player: {pitch}}) => [pitch.view.x(52.5), pitch.view.y(34), pitch.surface.width, pitch.surface.height]"
    )
    assert x > width / 2
    assert y > height / 2

    page.keyboard.press("g")
    expect(page.locator(".pitch")).to_have_attribute("data-absent", "21")
    page.keyboard.press(" ")
    expect(root).to_have_attribute("data-frame", "299")
    expect(root).to_have_attribute("data-playing", "false")


def test_a_linked_view_keeps_its_offset(served, page, tmp_path):
    workspace, url = served
    clip, _ = add_run(workspace, tmp_path / "main.mp4", walking_boxes(FRAMES))
    other, _ = add_run(workspace, tmp_path / "other.mp4", walking_boxes(FRAMES), fps=50)
    workspace.update_clip(clip.id, linked=LinkedView(clip=other.id, offset=0.4))
    page.goto(f"{url}/watch?clip={clip.id}&frame=5")
    expect(page.locator(".linked")).to_have_attribute("data-frame", "30")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".linked")).to_have_attribute("data-frame", "32")
    page.keyboard.press("End")
    expect(page.locator(".linked.outside")).to_be_visible()


def test_a_clip_is_added_tracked_and_played(served, page, tmp_path):
    workspace, url = served
    video = tmp_path / "training.mp4"
    simulate_film(Sport.SOCCER, View.BROADCAST, 1.0, size=(960, 540)).write(video)
    page.goto(f"{url}/library")
    page.get_by_role("button", name="Add clips").click()
    page.locator("input[type=file]").set_input_files(video)
    expect(page.get_by_role("dialog").get_by_role("button", name="Remove training.mp4")).to_be_visible()
    launch.settle(page)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    while not (added := [clip for clip in workspace.clips() if clip.name == "training"]):
        assert workspace.jobs.recent("add")[0].error == ""
        page.wait_for_timeout(100)
    page.goto(f"{url}/watch?clip={added[0].id}")
    page.get_by_role("button", name="Track players").click()
    expect(page.locator(".tl-player").get_by_role("button", name="Team tracker")).to_be_visible()

    player = player_at(page, 0)
    player.get_by_role("button", name="Play or pause").click()
    player_at(page, 24)
    assert player.evaluate("root => root.player.layers[0].rows(24).length") >= 5
