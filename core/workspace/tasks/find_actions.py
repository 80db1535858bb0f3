"""Finds and names the actions in one run of a soccer clip."""

from touchline.core.activity.models import SHIPPED
from touchline.core.activity.predicting import predict, propose
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.sources import cut_set
from touchline.core.domain.actions import Architecture
from touchline.core.domain.clip import Run
from touchline.core.domain.progress import Progress, portion
from touchline.core.workspace.actions import Found, store_found
from touchline.core.workspace.activities import run_play
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import revision
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    find_actions(job.workspace, job.workspace.run(job.params["run"]), job.progress)


def find_actions(workspace: Workspace, tracked: Run, progress: Progress) -> None:
    version, play = revision(workspace, tracked), run_play(workspace, tracked)
    windows = cut_set(tracked.name, play, propose(play, progress=portion(progress, 0, 0.9)))
    answers = predict(Recognizer.load(SHIPPED[Architecture.POSITIONS]), windows, portion(progress, 0.9, 1))
    actions = windows.items.select("frame").hstack(answers.table.select("label", "confidence")).rows()
    store_found(workspace, tracked, Found(revision=version, provenance=answers.provenance, actions=actions))
