"""The player in Chromium: the first look, the rate of playback, seeks, and an edit."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from playwright.sync_api import Page

from touchline.core.bench.clips import labelled_clips
from touchline.core.bench.looping import repeated_video
from touchline.core.bench.results import Results
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.simulation.film import simulate_film
from touchline.core.video.encode import write_video
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.playback import worth_preparing
from touchline.core.workspace.store import Workspace
from touchline.dashboard.launch import running_browser, running_server, settle

_FPS, _LOOP_SECONDS = 30, 4
_SIMULATED = {"simulated, 20 s": 20, "simulated, 90 min": 5400}
_PLAYED_SECONDS = 5
_SEEKS = 21
_PICTURE = """() => [...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')]
    .some((host) => host.shadowRoot?.querySelector('.tl-player[data-frame="0"]'))"""
_SEEK = """async (root, frame) => {
    const { clock, layers } = root.player;
    const start = performance.now();
    root.player.seek(frame);
    while (root.dataset.frame !== String(frame) || clock.waiting || !layers.every((layer) => layer.tracks.at(frame))) {
        await new Promise((resolve) => setTimeout(resolve, 2));
    }
    return performance.now() - start;
}"""
_PLAY = """async (root, seconds) => {
    const times = new Map();
    const note = (frame) => times.has(frame) || times.set(frame, performance.now());
    const observer = new MutationObserver(() => note(root.dataset.frame));
    const wait = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    root.player.togglePlay();
    await wait(1);
    observer.observe(root, { attributeFilter: ["data-frame"] });
    await wait(seconds);
    observer.disconnect();
    root.player.togglePlay();
    const shown = [...times];
    const elapsed = (shown.at(-1)[1] - shown[0][1]) / 1000;
    return [(shown.length - 1) / elapsed, (shown.at(-1)[0] - shown[0][0]) / elapsed];
}"""


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch, "workspace"))
        progress(0, "Making clips")
        clips = add_clips(workspace, data)
        rows = {}
        with running_server(workspace.root, "--no-demo") as server, running_browser() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            page.goto(f"{server.url}/watch?clip={workspace.add_clip(Clip(name='Warm-up', fps=1, frame_count=1)).id}")
            settle(page)
            for place, clip in enumerate(clips):
                progress(0.3 + 0.7 * place / len(clips), clip.name)
                rows[clip.name] = measure(page, server.url, workspace, clip)
    notes = (
        "The Watch page with two layers, and on the simulated clips the pitch with its formation graph.",
        "The first look runs from the address to the first picture, with nothing of the clip encoded.",
        "The 90 minutes repeat 4 s of video under a whole match's tracks, and are encoded as they are watched.",
    )
    return [Results("Playback", rows, notes)]


def add_clips(workspace: Workspace, data: Path | None) -> list[Clip]:
    clips = [_add(workspace, real.video.path, real.truth, name=real.name) for real in labelled_clips(data)]
    short = workspace.root.with_name("short.mp4")
    for name, seconds in _SIMULATED.items():
        film = simulate_film(Sport.SOCCER, View.SIDE, seconds, fps=_FPS, size=(1920, 1080))
        if not short.exists():
            write_video(short, film.frames(0, _LOOP_SECONDS * _FPS), _FPS, crf=28, keyframe_every=60)
        path = repeated_video(short, seconds // _LOOP_SECONDS, short.parent)
        clips.append(_add(workspace, path, film.truth, name=name, simulated=True))
    return clips


def measure(page: Page, url: str, workspace: Workspace, clip: Clip) -> dict[str, Any]:
    start = time.perf_counter()
    page.goto(f"{url}/watch?clip={clip.id}", wait_until="commit")
    page.wait_for_function(_PICTURE, polling=20)
    first_look = time.perf_counter() - start
    page.wait_for_timeout(500)
    while workspace.jobs.active():
        page.wait_for_timeout(100)
    player = page.locator(".tl-player")
    if clip.simulated:
        player.evaluate("({ player }) => { player.setOption('pitch', true); player.setOption('graph', 'roles') }")
    prepared = not worth_preparing(workspace, clip)
    frames = np.random.default_rng(0).choice(clip.frame_count, _SEEKS if prepared else 7, replace=False).tolist()
    seeks = []
    for frame in frames:
        seeks.append(player.evaluate(_SEEK, frame))
        page.wait_for_timeout(100 if prepared else 700)
    player.evaluate(_SEEK, max(0, clip.frame_count // 2 - round(4 * clip.fps)))
    drawn, advanced = player.evaluate(_PLAY, _PLAYED_SECONDS)
    return {
        "size": f"{clip.width}x{clip.height}",
        "first look s": first_look,
        "clip's frames/s": clip.fps,
        "played": advanced,
        "drawn": drawn,
        "median seek ms": round(statistics.median(seeks)),
        "edit s": _time_edit(page),
    }


def _time_edit(page: Page) -> float:
    """From the key that splits a track to its new rows in the browser."""
    page.get_by_text("Mend", exact=True).click()
    page.get_by_text("Selected player").wait_for()
    player = page.locator(".tl-player")
    player.evaluate(
        "({ player: p }) => p.choose({ layer: p.layers[0], track: p.layers[0].rows(p.clock.frame)[0].track })"
    )
    page.get_by_text("Kind", exact=True).wait_for()
    settle(page)
    before = player.evaluate("root => root.player.layers[0].tracks.url")
    start = time.perf_counter()
    with page.expect_response(lambda response: "/rows/" in response.url and before not in response.url):
        page.keyboard.press("x")
    return time.perf_counter() - start


def _add(workspace: Workspace, path: Path, truth: Tracks, **details: Any) -> Clip:
    """The truth also stands in for a run: what is timed does not depend on where the boxes are."""
    clip = add_video(workspace, open_video(path), **details)
    for origin in (Origin.TRUTH, Origin.TRACKED):
        workspace.add_run(Run(clip=clip.id, origin=origin, name=origin.title()), truth.between(0, clip.frame_count))
    return clip
