"""Labelled windows from simulated matches."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from touchline.core.activity.cutting import Play
from touchline.core.activity.noise import as_recorded
from touchline.core.domain.actions import ACTIONS, Action
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Sport
from touchline.core.domain.windows import Windows
from touchline.core.metrics.classification import label_codes
from touchline.core.simulation.match import Match, simulate_match

MATCH_SECONDS = 900
FIRST_SEEDS = {"train": 1_000, "valid": 500_000, "test": 600_000}
"""The splits never share a match."""
NO_ACTION = len(ACTIONS)
_MOST_A_MATCH = 36
_CLEAR_SECONDS = 0.4


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows before `noise.degrade`. A label is an index into `ACTIONS`, or `NO_ACTION`."""

    windows: Windows
    labels: np.ndarray

    def of_actions(self) -> "Examples":
        return Examples(self.windows[self.labels != NO_ACTION], self.labels[self.labels != NO_ACTION])


def split_match(split: str, number: int) -> Match:
    return simulate_match(Sport.SOCCER, MATCH_SECONDS, FIRST_SEEDS[split] + number, eventful=True)


def recorded_play(match: Match, random: np.random.Generator) -> Play:
    """The match with its ball as a provider would record it."""
    cells = match.tracks.table.select("x", "y", "z").to_numpy(writable=True, order="c").reshape(len(match.live), -1, 3)
    cells[:, -1] = as_recorded(cells[:, -1], match.live, match.fps, random)
    tracks = match.tracks.with_columns(*(pl.Series(name, cells[..., axis].ravel()) for axis, name in enumerate("xyz")))
    return Play(tracks, match.fps, match.pitch, match.roster)


def some_events(match: Match, most: int, random: np.random.Generator) -> pl.DataFrame:
    """At most `most` events of each action, of those that have a whole window."""
    whole = match.events.filter(pl.col("frame").is_between(3 * match.fps, len(match.live) - 3 * match.fps))
    return whole[random.permutation(len(whole))].group_by("action", maintain_order=True).head(most).sort("frame")


def simulate_examples(split: str, matches: int, progress: Progress = silent) -> Examples:
    parts = []
    for number in range(matches):
        progress(number / matches, "Simulating matches")
        parts.append(_examples(split_match(split, number), np.random.default_rng(FIRST_SEEDS[split] + number)))
    return Examples(Windows.concat([part.windows for part in parts]), np.concatenate([part.labels for part in parts]))


def _examples(match: Match, random: np.random.Generator) -> Examples:
    events = some_events(match, _MOST_A_MATCH, random)
    # Event times are never exact, and a ball is called out a little after it crosses the line.
    error = random.normal(0, 1, len(events)) * random.choice([0.04, 0.15], len(events), p=[0.8, 0.2])
    error += (events["action"] == Action.OUT).to_numpy() * random.uniform(0, 0.2, len(events))
    moments = events["frame"].to_numpy() + error * match.fps
    every = match.events["frame"].to_numpy()
    anywhere = random.uniform(0, len(match.live), len(events) * 2 // 3)
    nearby = random.choice(every, len(events) * 2 // 3) + random.uniform(-1.5, 1.5, len(anywhere)) * match.fps
    quiet = np.concatenate([anywhere, nearby])
    quiet = quiet[np.abs(quiet[:, None] - every).min(axis=1) > _CLEAR_SECONDS * match.fps]
    windows = recorded_play(match, random).windows(np.concatenate([moments, quiet]))
    return Examples(windows, np.concatenate([label_codes(events["action"]), np.full(len(quiet), NO_ACTION)]))
