"""Runs an activity model on a set of windows."""

from touchline.core.activity.models import model_path
from touchline.core.activity.predicting import predict
from touchline.core.activity.recognizer import Recognizer
from touchline.core.workspace.activities import add_predictions, set_windows
from touchline.core.workspace.activity_store import activity_set
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    stored = activity_set(job.workspace, job.params["set"])
    job.progress(0, "Loading the model")
    model = Recognizer.load(model_path(job.params["model"]))
    answers = predict(model, set_windows(job.workspace, stored, video=model.card.reads_pixels), job.progress)
    add_predictions(job.workspace, stored, job.params["name"], answers, model.card.reads_pixels)
