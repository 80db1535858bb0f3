"""SoccerNet-GAR's unit: 16 samples around an event, of the ball and two teams of eleven."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

SAMPLES, EVENT_SAMPLE = 16, 8
SAMPLE_SECONDS = 9 / 29.97
OFFSETS = (np.arange(SAMPLES) - EVENT_SAMPLE) * SAMPLE_SECONDS
"""Each sample's time from the event, in seconds."""
FRAME_SIDE = 224
TEAM_SIZE = 11
NODE_TEAMS = np.repeat([-1, 0, 1], [1, TEAM_SIZE, TEAM_SIZE])
"""Node 0 is the ball, then come the home and the away team."""
NODES = len(NODE_TEAMS)
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Windows:
    positions: np.ndarray
    """Float32 (window, sample, node, xyz) in metres on a 105 x 68 pitch. NaN in x marks a missing node, and in z an
    unknown height. A node is the same player throughout its window."""
    roles: np.ndarray
    """Int8 (window, node): an index into `Role`, or `UNKNOWN`. One for the whole window, so it cannot mark a frame."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.positions[rows], self.roles[rows])

    @classmethod
    def concat(cls, parts: Sequence["Windows"]) -> Self:
        return cls(np.concatenate([part.positions for part in parts]), np.concatenate([part.roles for part in parts]))

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.full((count, SAMPLES, NODES, 3), np.nan, np.float32), np.full((count, NODES), UNKNOWN, np.int8))

    @classmethod
    def seated(cls, ball: np.ndarray, people: np.ndarray, teams: np.ndarray, roles: np.ndarray) -> Self:
        """Give the 22 nodes to the players who are seen most, and keep their order.

        `ball` is (window, sample, xyz) and `people` (window, sample, person, xy); `teams` and `roles` are (window,
        person). People of `UNKNOWN` team take the nodes that are left over.
        """
        windows = cls.blank(len(ball))
        windows.positions[:, :, 0] = ball
        seen = np.isfinite(people[..., 0]).sum(axis=1)
        for team in (0, 1):
            claim = np.where(teams == team, 2 * SAMPLES + seen, np.where(teams == UNKNOWN, seen, 0)) * (seen > 0)
            chosen = np.sort(np.argsort(-claim, axis=1, kind="stable")[:, :TEAM_SIZE], axis=1)
            taken = np.take_along_axis(claim, chosen, axis=1) > 0
            window, person, node = taken.nonzero()[0], chosen[taken], team * TEAM_SIZE + taken.cumsum(axis=1)[taken]
            windows.positions[window, :, node, :2] = people[window, :, person]
            windows.roles[window, node] = roles[window, person]
            seen[window, person] = 0
        return windows

    @property
    def present(self) -> np.ndarray:
        return np.isfinite(self.positions[..., :2]).all(axis=-1)

    def without_height_and_roles(self) -> Self:
        positions = self.positions.copy()
        positions[..., 2] = np.nan
        return type(self)(positions, np.full_like(self.roles, UNKNOWN))
