"""Runs with known mistakes, for the tests of mending."""

import polars as pl
from pydantic_core import to_json


def crossed(tracks, frame):
    """Tracks 1 and 2 change places from `frame` on."""
    wrong = (pl.col("frame") >= frame) & pl.col("track").is_in([1, 2])
    return tracks.with_columns(track=pl.when(wrong).then(3 - pl.col("track")).otherwise("track"))


def store_doubts(workspace, run, *doubts):
    (workspace.files(run.id) / "doubts.json").write_bytes(to_json(doubts))
