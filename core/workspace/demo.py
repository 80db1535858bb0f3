"""The demo: simulated matches that an empty workspace films, and then tracks like any other footage.

Each clip's job queues its tracking and then the next clip, so the first is ready soonest.
"""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from touchline.core.domain.clip import Clip
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.store import Workspace, clip_deletion
from touchline.core.workspace.tracking import TrackSettings, submit_tracking
from touchline.core.workspace.trash import Deletion, Trashed

DATASET = "Demo"
TASK = "demo"
BASELINE = "bytetrack"
_DOCUMENT = "demo"
_LATER_TASKS = {
    "demo_forecast": "Demo: forecasting movement",
    "demo_activity": "Demo: recognising activities",
    "demo_visibility": "Demo: following a player in poor visibility",
}


class Feature(NamedTuple):
    name: str
    sport: Sport
    view: View
    seconds: float
    seed: int


PROGRAMME = (
    Feature("Soccer, broadcast", Sport.SOCCER, View.BROADCAST, 10, 6),
    Feature("Soccer, side view", Sport.SOCCER, View.SIDE, 12, 14),
    Feature("Basketball, side view", Sport.BASKETBALL, View.SIDE, 12, 18),
    Feature("Handball, top view", Sport.HANDBALL, View.TOP, 12, 15),
)


class _Demo(BaseModel):
    state: Literal["unstarted", "wanted", "removed"] = "unstarted"
    filmed: int = 0


def start_demo(workspace: Workspace) -> None:
    """Begin the demo in an empty workspace, or go on with an unfinished one. One that was removed stays away."""
    with workspace.catalogue.transaction():
        demo = _read(workspace)
        if demo.state == "unstarted" and not workspace.clips():
            add_demo(workspace)
        elif demo.state == "wanted" and demo.filmed < len(PROGRAMME):
            _queue_filming(workspace, demo.filmed)


def add_demo(workspace: Workspace) -> None:
    """Make the demo at the user's request, whatever the workspace holds."""
    with workspace.catalogue.transaction():
        workspace.documents.put(WORKSPACE, _DOCUMENT, _Demo(state="wanted"))
        _queue_filming(workspace, 0)


def demo_deletion(workspace: Workspace) -> Deletion:
    return Deletion(title="the demo's clips", clips=tuple(clip.id for clip in demo_clips(workspace)))


def remove_demo(workspace: Workspace) -> Trashed | None:
    """Stop the demo's jobs, and send its clips to the trash."""
    with workspace.catalogue.transaction():
        workspace.documents.put(WORKSPACE, _DOCUMENT, _Demo(state="removed"))
        for job in demo_jobs(workspace):
            workspace.jobs.cancel(job.id)
        return workspace.trash.put(demo_deletion(workspace))


def demo_clips(workspace: Workspace) -> list[Clip]:
    return [clip for clip in workspace.clips() if clip.simulated and clip.dataset == DATASET]


def demo_jobs(workspace: Workspace) -> list[Job]:
    """What the demo is doing, and then what it has waiting."""
    if not (waiting := [job for job in workspace.jobs.active() if job.background]):
        return []
    clips = {clip.id for clip in demo_clips(workspace)}
    return [job for job in waiting if job.task == TASK or job.task in _LATER_TASKS or job.clip in clips]


def film_feature(workspace: Workspace, index: int, clip_id: str, progress: Progress) -> None:
    """Film one clip of the programme unless it is there, and queue what follows it."""
    from touchline.core.simulation.film import simulate_film
    from touchline.core.workspace.simulated import add_film

    name, sport, view, seconds, seed = PROGRAMME[index]
    sequence = f"demo-{sport}-{view}"
    if not (clip := next((clip for clip in demo_clips(workspace) if clip.sequence == sequence), None)):
        progress(0, "Simulating a match")
        film = simulate_film(sport, view, seconds, seed)
        clip = add_film(workspace, film, name, progress, id=clip_id, sequence=sequence, dataset=DATASET)
    with workspace.catalogue.transaction():
        demo = _read(workspace)
        if demo.state == "wanted" and demo.filmed == index:
            workspace.documents.put(WORKSPACE, _DOCUMENT, _Demo(state="wanted", filmed=index + 1))
            _queue_tracking(workspace, clip, TrackSettings())
            if index + 1 < len(PROGRAMME):
                _queue_filming(workspace, index + 1)
            else:
                _queue_the_rest(workspace)
    if demo.state == "removed":
        workspace.trash.erase(workspace.trash.put(clip_deletion([clip])))


def _read(workspace: Workspace) -> _Demo:
    return workspace.documents.get(WORKSPACE, _DOCUMENT, _Demo)


def _queue_filming(workspace: Workspace, index: int) -> None:
    title = f"Demo: filming clip {index + 1} of {len(PROGRAMME)}"
    workspace.jobs.submit(TASK, title, {"index": index}, background=True)


def _queue_tracking(workspace: Workspace, clip: Clip, settings: TrackSettings) -> None:
    if all(run.settings.get("tracker") != settings.tracker or run.condition for run in workspace.runs(clip.id)):
        submit_tracking(workspace, clip, settings, background=True)


def _queue_the_rest(workspace: Workspace) -> None:
    for clip in demo_clips(workspace):
        _queue_tracking(workspace, clip, TrackSettings(tracker=BASELINE))
    for task, title in _LATER_TASKS.items():
        workspace.jobs.submit(task, title, background=True)
