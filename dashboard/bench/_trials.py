"""How each feature is asked for: from Python, on the command line, and on its page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from playwright.sync_api import Locator, Page

from touchline.core.domain.clip import Clip, Run, new_id
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.progress import silent
from touchline.core.metrics.mot import Matching
from touchline.core.pitch.calibrate import calibrate
from touchline.core.workspace import forecasts
from touchline.core.workspace.exports import export
from touchline.core.workspace.following import FollowSettings, Start, follow_targets, true_boxes
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.library import add_path
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.stress import Sweep, run_sweep
from touchline.core.workspace.tasks.find_actions import find_actions
from touchline.core.workspace.tracking import track_clip
from touchline.dashboard.launch import settle
from touchline.dashboard.report.evaluation import evaluation_report
from touchline.dashboard.report.match import match_report

Asking = tuple[Callable[[], object], Locator]
"""The user's last act, and what shows once it has been answered."""


@dataclass(frozen=True)
class Trial:
    python: Callable[[], object]
    command: Sequence[object]
    page: Callable[[Page, str], Asking]
    """Brings the page up to that last act, given the server's address."""


def adding(workspace: Workspace, files: Path) -> Trial:
    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/library")
        _button(page, "Add clips").click()
        _enter(page, "Or a path on the host", files)
        return _button(page, "Add").click, _button(page, f"Select all {len(list(files.iterdir()))}")

    return Trial(partial(add_path, workspace, files), ["add", files], page)


def tracking(workspace: Workspace, files: Path) -> Trial:
    command = ["track", files, "--sport", "handball", "--out", workspace.root / "out.txt"]
    return Trial(
        partial(track_clip, workspace, _clip(workspace)), command, _press("watch", "Track players", "Track again")
    )


def calibrating(workspace: Workspace, files: Path) -> Trial:
    clip = _clip(workspace)

    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/match")
        return _button(page, "Find the pitch").click, page.get_by_role("tab", name="Pitch maps")

    python = partial(calibrate, clip_video(workspace, clip), clip.pitch)
    return Trial(python, ["calibrate", files, "--sport", "handball"], page)


def following(workspace: Workspace, files: Path) -> Trial:
    clip = _clip(workspace)
    track, box = next(iter(true_boxes(workspace, clip, 0).items()))

    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/visibility")
        page.get_by_role("combobox", name="Target").click()
        page.get_by_role("option", name=f"Labelled target {track}", exact=True).click()
        page.get_by_role("radio", name="Fast").click()
        return _button(page, "Follow").click, page.locator(".tl-table")

    python = partial(follow_targets, workspace, clip, {new_id(): Start(track=track)}, FollowSettings())
    options = "--tracker", "fast", "--box", ",".join(map(str, box)), "--out", workspace.root / "out.txt"
    return Trial(python, ["follow", files, *options], page)


def stressing(workspace: Workspace, files: Path) -> Trial:
    """The team tracker on a fifth of the clip, as filmed and in fog."""
    clip = _clip(workspace)
    sweep = Sweep(conditions=("fog",), severities=(0.4,), frames=clip.frame_count // 5, follower=None)

    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/visibility?view=Stress+test")
        for unwanted in ("Rain", "Low light", "Occlusion", "0.8"):
            page.get_by_text(unwanted, exact=True).click()
            _pause(page)
        page.get_by_role("combobox", name="Follow single targets").click()
        page.get_by_role("option", name="No", exact=True).click()
        _enter(page, "Frames", sweep.frames)
        return _button(page, "Run the stress test").click, page.locator(".tl-table").get_by_text("Fog")

    options = "--conditions", "fog", "--severities", 0.4, "--frames", sweep.frames, "--follower", "none"
    return Trial(partial(run_sweep, workspace, clip, sweep), ["stress", files, *options], page)


def scoring(workspace: Workspace, files: Path) -> Trial:
    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/library")
        return page.get_by_role("link", name="Tracking errors").click, page.locator(".tl-cards")

    python = partial(score_run, workspace, _newest(workspace))
    return Trial(python, ["score", "mot", files / "gt.txt", files / "result.txt"], page)


def evaluating(workspace: Workspace, files: Path) -> Trial:
    python = partial(evaluation_report, workspace, workspace.clips(), Matching.IOU)
    command = ["report", "--kind", "evaluation", "--out", workspace.root / "out.html"]
    return Trial(python, command, _press("report?kind=Evaluation", "Write the report", "Download"))


def reporting(workspace: Workspace, files: Path) -> Trial:
    command = ["report", _clip(workspace).id, "--out", workspace.root / "out.html"]
    python = partial(match_report, workspace, _newest(workspace))
    return Trial(python, command, _press("report", "Write the report", "Download"))


def forecasting(workspace: Workspace, files: Path) -> Trial:
    python = partial(forecasts.score_run, workspace, _newest(workspace))
    command = ["score", "forecast", files / "match.parquet"]
    return Trial(python, command, _press("forecasts", "Score them", "Every forecast"))


def recognising(workspace: Workspace, files: Path) -> Trial:
    python = partial(find_actions, workspace, _newest(workspace), silent)
    command = ["recognize", files / "match.parquet", "--out", workspace.root / "out.json"]
    return Trial(python, command, _press("match", "Find the actions", "Export all as CSV", tab="Actions"))


def exporting(workspace: Workspace, files: Path) -> Trial:
    clip, out = _clip(workspace), workspace.root / "out.mp4"
    python = partial(export, workspace, _newest(workspace), ExportFormat.VIDEO, out)
    page = _press("match", "Make the video", "Download the video", tab="Export")
    return Trial(python, ["export", clip.id, "--out", out], page)


def _press(address: str, button: str, answer: str, tab: str = "") -> Callable[[Page, str], Asking]:
    def page(page: Page, url: str) -> Asking:
        _open(page, f"{url}/{address}")
        if tab:
            page.get_by_role("tab", name=tab).click()
            _pause(page)
        shown = page.locator("button, a").filter(has_text=answer, visible=True)
        return page.get_by_role("button", name=button).click, shown

    return page


def _open(page: Page, url: str) -> None:
    page.goto(url)
    _pause(page)


def _pause(page: Page) -> None:
    page.wait_for_timeout(400)
    settle(page)


def _enter(page: Page, label: str, value: object) -> None:
    field = page.locator(f"input[aria-label='{label}']")
    field.fill(str(value))
    field.press("Enter")
    _pause(page)


def _button(page: Page, name: str) -> Locator:
    return page.get_by_role("button").filter(has=page.get_by_text(name, exact=True), visible=True)


def _clip(workspace: Workspace) -> Clip:
    return workspace.clips()[0]


def _newest(workspace: Workspace) -> Run:
    return workspace.runs()[0]
