"""A model's answers for a set of windows, or for a whole clip."""

import numpy as np
import polars as pl

from touchline.core.activity.cutting import Play
from touchline.core.activity.models import SHIPPED
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.sets import WindowSet
from touchline.core.activity.spotting import spot
from touchline.core.domain.actions import ACTIONS, Architecture
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.formats.activity_labels import ANSWER_SCHEMA, Answers


def predict(model: Recognizer, windows: WindowSet, progress: Progress = silent) -> Answers:
    """For the windows that have the model's kind of input. The table also has their `seconds`."""
    if model.card.architecture is Architecture.SPOTTER:
        raise TouchlineError("A spotter finds moments and does not name them. Choose another model.")
    pixels = model.card.reads_pixels
    usable = windows.with_input(pixels) if len(windows) else windows
    read = usable.frames if pixels else usable.positions
    batches = usable.batches(model.batch_size if pixels else 512, progress, "Recognising actions")
    shares = np.concatenate([np.zeros((0, len(ACTIONS)), np.float32), *(model.probabilities(read(b)) for b in batches)])
    table = usable.items.select("id", "seconds").with_columns(
        label=pl.Series(ACTIONS).gather(shares.argmax(axis=1)),
        confidence=pl.Series(shares.max(axis=1), dtype=pl.Float64),
        probabilities=pl.Series(shares).cast(ANSWER_SCHEMA["probabilities"]),
    )
    return Answers(table, model.card.definitions, windows.simulated, model.card.provenance)


def propose(play: Play, device: str | None = None, progress: Progress = silent) -> pl.DataFrame:
    """The moments that the shipped spotter finds, as events without labels."""
    frames = spot(play, Recognizer.load(SHIPPED[Architecture.SPOTTER], device), progress)
    return pl.DataFrame({"frame": frames}).with_columns(label=pl.lit(None, pl.String))


def aligned(events: pl.DataFrame, play: Play, seconds: float) -> pl.DataFrame:
    """Each event moved to the nearest moment that the spotter finds, if there is one within `seconds`."""
    found, reach = propose(play).select(moment="frame"), round(seconds * play.fps)
    joined = events.join_asof(found, left_on="frame", right_on="moment", strategy="nearest", tolerance=reach)
    return joined.select(pl.coalesce("moment", "frame").alias("frame"), "label")
