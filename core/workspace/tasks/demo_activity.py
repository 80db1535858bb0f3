"""Gives the demo simulated windows with two models' answers, and finds the actions in its soccer clips."""

from dataclasses import replace

import polars as pl

from touchline.core.activity.cutting import Play
from touchline.core.activity.datasets import simulated_set, write_dataset
from touchline.core.activity.models import SHIPPED
from touchline.core.activity.noise import Feed
from touchline.core.activity.predicting import predict
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.sources import open_dataset, unfit
from touchline.core.domain.actions import Architecture
from touchline.core.domain.progress import Progress, portion
from touchline.core.formats.atomic import remove
from touchline.core.workspace import activities, activity_store
from touchline.core.workspace.activity_store import ActivitySet
from touchline.core.workspace.demo import demo_clips
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tasks.find_actions import find_actions
from touchline.core.workspace.views import load_tracks
from touchline.core.workspace.worker import JobContext

_SET = "demo"
_MATCHES = (
    ("1: provider's data", Feed.PROVIDER),
    ("2: provider's data", Feed.PROVIDER),
    ("3: no ball height", Feed.FLAT),
    ("4: video-like faults", Feed.VIDEO),
)
_MOST_OF_AN_ACTION = 14


def run(job: JobContext) -> None:
    workspace, clips = job.workspace, demo_clips(job.workspace)
    if not clips:
        return
    made = [stored for stored in activity_store.activity_sets(workspace) if stored.id == _SET]
    stored = made[0] if made else _add_windows(workspace, clips[0].id, portion(job.progress, 0, 0.4))
    windows = activities.set_windows(workspace, stored)
    for model, start in ((Architecture.POSITIONS, 0.4), (Architecture.REFERENCE, 0.6)):
        if all(entry.name != model.label for entry in stored.entries):
            answers = predict(Recognizer.load(SHIPPED[model]), windows, portion(job.progress, start, start + 0.2))
            activities.add_predictions(workspace, stored, model.label, answers, reads_pixels=False)
    for clip in clips:
        for tracked in workspace.runs(clip.id):
            if not unfit(Play(load_tracks(workspace, tracked), clip.fps, clip.pitch)):
                find_actions(workspace, tracked, portion(job.progress, 0.8, 1))


def _add_windows(workspace: Workspace, owner: str, progress: Progress) -> ActivitySet:
    sets = []
    for number, (name, feed) in enumerate(_MATCHES):
        progress(number / len(_MATCHES), "Simulating matches")
        windows = simulated_set("test", number, _MOST_OF_AN_ACTION, feed=feed)
        sets.append(replace(windows, items=windows.items.with_columns(match=pl.lit(name), number=number)))
    folder = activity_store.set_files(workspace, owner, _SET) / "clips"
    remove(folder)
    write_dataset(folder, "test", sets)
    written, moments = open_dataset(folder), pl.concat(windows.items.select("number", "frame") for windows in sets)
    filmed = replace(written, name="Demo matches", items=written.items.hstack(moments).with_columns(has_frames=True))
    return activities.add_dataset(workspace, folder, filmed, id=_SET, owner=owner, filmed=True)
