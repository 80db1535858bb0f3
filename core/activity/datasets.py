"""Writes windows as a dataset in SoccerNet-GAR's layout."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.activity.cutting import Play
from touchline.core.activity.noise import Feed, degrade
from touchline.core.activity.sets import WindowSet
from touchline.core.activity.simulated import FIRST_SEEDS, recorded_play, some_events, split_match
from touchline.core.activity.sources import Pictures, cut_readers, cut_set
from touchline.core.domain.actions import ACTIONS
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.activity_labels import benchmark_json, benchmark_name
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.gar import MODALITIES
from touchline.core.formats.gar_clips import write_positions
from touchline.core.simulation.match import Match

_FILM_SIZE = (448, 252)


def write_dataset(root: Path, split: str, sets: Iterable[WindowSet], check: Callable[[Path], object] = Path) -> int:
    """Returns the number of windows. The annotations are written last, so an interrupted split is no split.

    `check` is given each clip's path first, and raises if it may not be written.
    """
    annotations = root / f"annotations_{split}.json"
    if annotations.exists() or (root / split / f"{split}.json").exists():
        raise InputError(root, f"the {split} split is already there. Choose another folder or split.")

    def prepared(name: str) -> Path:
        check(root / name)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        return root / name

    data: list[dict[str, Any]] = []
    for windows in sets:
        for rows in windows.batches(200):
            positions = windows.positions(rows)
            for index, item in enumerate(windows.items[rows].iter_rows(named=True)):
                paths = {"positions": f"{MODALITIES['positions']}/{split}/clip_{len(data):06}.parquet"}
                write_positions(prepared(paths["positions"]), positions[index : index + 1], item["seconds"])
                if item["has_frames"]:
                    paths["frames"] = f"{MODALITIES['frames']}/{split}/clip_{len(data):06}.npy"
                    np.save(prepared(paths["frames"]), windows.frames(rows[index : index + 1])[0])
                data.append(_item(f"{split}_{len(data):06}", item, paths))
    if not data:
        raise TouchlineError("None of the events lies within the tracks, so there are no windows to write.")
    text = benchmark_json(
        data,
        modalities=sorted({entry["type"] for item in data for entry in item["inputs"]}),
        dataset_name=f"{'Simulated matches' if windows.simulated else root.resolve().name}, {split}",
        metadata={"definitions": windows.definitions, "simulated": windows.simulated},
        labels={"action": {"type": "single_label", "labels": [benchmark_name(action) for action in ACTIONS]}},
    )
    with atomic_path(annotations) as partial:
        partial.write_text(text, encoding="utf-8")
    return len(data)


def simulated_sets(
    split: str, matches: int, most: int, video: bool, progress: Progress = silent
) -> Iterator[WindowSet]:
    for number in range(matches):
        progress(number / matches, "Simulating matches")
        yield simulated_set(split, number, most, video)


def simulated_set(split: str, number: int, most: int, video: bool = False, feed: Feed = Feed.PROVIDER) -> WindowSet:
    """Up to `most` windows of each action in one match, as `feed` would give them."""
    match, random = split_match(split, number), np.random.default_rng(FIRST_SEEDS[split] + number)
    events = some_events(match, most, random).select("frame", label="action")
    pictures = _filmed(match, number) if video else None
    clean = cut_set(f"Simulated match {number + 1}", recorded_play(match, random), events, pictures, simulated=True)
    return replace(clean, read_positions=lambda items: degrade(clean.read_positions(items), feed, random))


def filmed_frames(items: pl.DataFrame) -> np.ndarray:
    """The video of windows from `simulated_set("test", ...)`, drawn on demand from the columns `number` and `frame`."""
    return np.concatenate([_film_reader(item["number"][0])(item) for item in items.iter_slices(1)])


@lru_cache(maxsize=4)
def _film_reader(number: int) -> Callable[[pl.DataFrame], np.ndarray]:
    match = split_match("test", number)
    return cut_readers(Play(match.tracks, match.fps), _filmed(match, number))[1]


def _filmed(match: Match, seed: int) -> Pictures:
    """Only the frames that are asked for are drawn, by a camera that follows the ball."""
    from touchline.core.simulation.film import film_match  # it brings Numba, which only pictures need

    def pictures(frames: np.ndarray) -> Iterator[np.ndarray]:
        parts = (match.tracks.between(frame, frame + 1).with_columns(frame=pl.lit(n)) for n, frame in enumerate(frames))
        excerpt = replace(match, tracks=Tracks.concat(parts), fps=match.fps / np.diff(frames).mean())
        return film_match(excerpt, View.BROADCAST, _FILM_SIZE, seed=seed).frames()

    return pictures


def _item(name: str, item: dict[str, Any], paths: dict[str, str]) -> dict[str, Any]:
    return {
        "id": name,
        "inputs": [{"type": MODALITIES[modality], "path": path} for modality, path in paths.items()],
        "labels": {"action": {"label": benchmark_name(item["label"])}},
        "metadata": {"game_id": item["match"], "position_ms": round(1000 * item["seconds"])},
    }
