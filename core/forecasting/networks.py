"""The two networks. Each gives a node's velocity at 12 knots, which integrate to a smooth path, and its spread."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from touchline.core.forecasting.windows import BALL, NO_TEAM, OBSERVED, PREDICTED, RATE, Observed, bridge

KNOTS = np.array([1, 3, 6, 12, 20, 30, 44, 60, 80, 100, 122, 144])
TYPICAL_ERROR = (0.012 * KNOTS + 0.03 * KNOTS * (1 - np.exp(-KNOTS / 60)) + 0.01).astype(np.float32)
"""Metres at each knot. It puts near and far horizons on one scale."""
BETWEEN_KNOTS = np.stack([np.interp(np.arange(1, PREDICTED + 1), KNOTS, row) for row in np.eye(len(KNOTS))], axis=1)
_LAGS = np.array([0, 1, 2, 3, 5, 8, 12, 18, 26, 36, 50, 70, 95])
_COARSE_LAGS = np.array([0, 4, 12, 26, 50, 95])
_SWITCH_METRES = 1.5
_SPEED = 3.0


class Inputs(NamedTuple):
    """`Observed` as tensors without NaN."""

    paths: Tensor
    seen: Tensor
    sides: Tensor
    present: Tensor
    half_size: Tensor

    @classmethod
    def of(cls, observed: Observed, device: torch.device | str = "cpu") -> "Inputs":
        past, present = observed.past, observed.present
        # Nobody covers 1.5 m in a step: what came before such a jump was someone else.
        moves = np.diff(past, axis=2)
        jumps = (np.square(moves[..., 0]) + np.square(moves[..., 1]) > _SWITCH_METRES**2) & (observed.sides != BALL)[
            ..., None
        ]
        if jumps.any():
            past = past.copy()
            past[:, :, :-1][np.logical_or.accumulate(jumps[..., ::-1], axis=-1)[..., ::-1]] = np.nan
        paths = np.where(present[..., None, None], bridge(past), np.float32(0))
        half_size = np.array([observed.pitch.length, observed.pitch.width], np.float32) / 2
        arrays = paths, np.isfinite(past[..., 0]).astype(np.float32), observed.sides, present, half_size
        return cls(*(torch.as_tensor(array, device=device) for array in arrays))

    def mirrored(self, signs: Tensor) -> "Inputs":
        """Every window under each row of `signs`, one copy after another."""
        seen, sides, present = (torch.cat([part] * len(signs)) for part in (self.seen, self.sides, self.present))
        return Inputs((self.paths * signs[:, None, None, None]).flatten(0, 1), seen, sides, present, self.half_size)


class Network(nn.Module):
    """Subclasses say what they know of each node; the head turns that into a forecast."""

    integral: Tensor
    typical: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.velocity = nn.Linear(width, 2 * len(KNOTS))
        self.spread = nn.Sequential(nn.Linear(width, 48), nn.GELU(), nn.Linear(48, 3 * len(KNOTS)))
        self.smoothing = nn.Linear(width, len(_LAGS) - 1)
        self.fading = nn.Parameter(torch.tensor(np.exp(-(KNOTS - 1) / 45), dtype=torch.float32))
        for layer in (self.velocity, self.smoothing):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.register_buffer("integral", torch.tensor(BETWEEN_KNOTS.cumsum(axis=0) / RATE).float(), persistent=False)
        self.register_buffer("typical", torch.tensor(TYPICAL_ERROR), persistent=False)

    def encode(self, inputs: Inputs) -> Tensor:
        raise NotImplementedError

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Velocities (windows, nodes, knots, 2), and the error's covariance there as xx, xy, yy in typical errors."""
        state = self.encode(inputs)
        recent = _velocities(inputs.paths, _LAGS).clamp(-12, 12)
        # Each node chooses how far back to average its present velocity, so jittery and clean tracks both work.
        weights = 0.2 * self.smoothing(state) + (torch.arange(len(_LAGS) - 1, device=state.device) < 4) / 4
        now = (weights[..., None] * recent).sum(dim=2, keepdim=True)
        freedom = 1.1 - torch.exp(-self.typical)[:, None]
        velocities = now * self.fading[:, None] + self.velocity(state).unflatten(-1, (-1, 2)) * freedom
        log_x, log_y, slant = self.spread(state.detach()).unflatten(-1, (-1, 3)).unbind(-1)
        x, y = log_x.clamp(-4, 4).exp(), log_y.clamp(-4, 4).exp()
        return velocities, torch.stack([x * x, 0.95 * slant.tanh() * x * y, y * y], dim=-1)


class LstmNetwork(Network):
    """TeamTrack's baseline: an LSTM over one player's centred, normalised path, blind to everyone else."""

    _STEPS_AT_ONCE = 8

    def __init__(self, width: int = 64) -> None:
        super().__init__(width)
        self.lstm = nn.LSTM(2 * self._STEPS_AT_ONCE + 3, width, batch_first=True)
        self.mix = nn.Sequential(nn.Linear(width, width), nn.GELU())

    def encode(self, inputs: Inputs) -> Tensor:
        paths, group = inputs.paths.flatten(0, 1), self._STEPS_AT_ONCE
        moves = _squash(paths.diff(dim=1, prepend=paths[:, :1]) * RATE / _SPEED)
        places = paths[:, group - 1 :: group] / inputs.half_size
        seen = inputs.seen.reshape(len(paths), -1, group).mean(dim=-1, keepdim=True)
        _, (last, _) = self.lstm(torch.cat([moves.reshape(len(paths), -1, 2 * group), places, 1 - seen], dim=-1))
        return self.mix(last[0]).unflatten(0, inputs.paths.shape[:2])


class TeamNetwork(Network):
    """Attention over everyone and the ball. Teams enter only as "mine" and "theirs", so nothing depends on order."""

    _NODE_FEATURES, _EDGE_FEATURES = 139, 12

    def __init__(self, width: int = 80, depth: int = 2, heads: int = 4, dropout: float = 0.1) -> None:
        super().__init__(width)
        self.embed = nn.Sequential(nn.Linear(self._NODE_FEATURES, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.blocks = nn.ModuleList(_Block(width, heads, self._EDGE_FEATURES, dropout) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def encode(self, inputs: Inputs) -> Tensor:
        nodes, edges = _describe(inputs)
        state = self.embed(nodes)
        absent = torch.where(inputs.present, 0.0, -1e4)[:, None, None, :]
        for block in self.blocks:
            state = block(state, edges, absent)
        return self.norm(state)


class _Block(nn.Module):
    """Attention that is steered by how two nodes lie to each other, and that reports where those attended to are."""

    def __init__(self, width: int, heads: int, edge_features: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.steer = nn.Linear(width, heads * edge_features)
        nn.init.normal_(self.steer.bias)
        self.merge = nn.Linear(width + heads * edge_features, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, state: Tensor, edges: Tensor, absent: Tensor) -> Tensor:
        normal = self.norm(state)
        query, key, value = self.project(normal).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        steering = (self.steer(normal).unflatten(-1, (self.heads, -1)) @ edges.transpose(-1, -2)).transpose(1, 2)
        attention = (query @ key.transpose(-1, -2) * key.shape[-1] ** -0.5 + steering + absent).softmax(dim=-1)
        heard = torch.cat([(attention @ value).transpose(1, 2), attention.transpose(1, 2) @ edges], dim=-1)
        state = state + self._sometimes(self.merge(heard.flatten(2)))
        return state + self._sometimes(self.feed(state))

    def _sometimes(self, update: Tensor) -> Tensor:
        """Dropout of the same channels for all nodes of a window, which could otherwise vote it away."""
        return update * nn.functional.dropout(torch.ones_like(update[:, :1]), self.dropout, self.training)


def _describe(inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Features of each node, and of each pair."""
    paths, seen, sides, present, half_size = inputs
    is_ball = (sides == BALL) & present
    player = present & ~is_ball
    teamed = player & (sides != NO_TEAM)
    same, both = sides[:, :, None] == sides[:, None, :], teamed[:, :, None] & teamed[:, None, :]
    # Someone without a team, the ball included, takes all players for both teams.
    anyone = ~teamed[:, :, None] & player[:, None, :]
    mates, rivals = (((both & kin) | anyone).float() for kin in (same, ~same))

    trail = paths[:, :, OBSERVED - 1 - _COARSE_LAGS]
    place, velocity = trail[:, :, 0], _velocities(paths, _COARSE_LAGS)
    motion = _squash(velocity / _SPEED)
    pace = motion.norm(dim=-1)
    features = [
        _squash(_velocities(paths, _LAGS) / _SPEED).flatten(2),
        pace,
        1 - seen[:, :, OBSERVED - 1 - _COARSE_LAGS],
        _jitter(paths),
        place / half_size * 2,
        _near_lines(place, half_size, 6),
        torch.stack([is_ball, teamed], dim=-1),
    ]
    shared = torch.cat([trail[:, :, [0, 4]].flatten(2) / 12, 1.5 * motion.flatten(2), 2 * pace[..., :3]], dim=-1)
    centres = []
    for group in (mates, rivals):
        count = group.sum(dim=-1, keepdim=True)
        mean = group @ shared / count.clamp(min=1)
        centres.append(12 * mean[..., :1])
        features += [torch.cat([mean[..., :4] - shared[..., :4], mean[..., 4:]], dim=-1) * (count > 0), count == 0]
    attack = torch.tanh((centres[1] - centres[0]) / 3) * rivals.any(dim=-1, keepdim=True)
    features += [attack, attack * place[..., :1] / half_size[0]]
    features += [_ball_features(trail, velocity, is_ball, mates - rivals, attack, half_size)]

    offset = place[:, None] - place[:, :, None]
    distance = offset.norm(dim=-1, keepdim=True)
    near, closing = torch.exp(-distance / 5), motion[:, None, :, 1] - motion[:, :, None, 1]
    kinds = torch.stack([both & same, both & ~same, is_ball[:, None].expand_as(same)], dim=-1)
    edges = [offset / 20, offset / (distance + 2) * near * 3, closing, near * 2, distance / 20, kinds, distance == 0]
    return torch.cat(features, dim=-1), torch.cat(edges, dim=-1)


def _ball_features(
    trail: Tensor, velocity: Tensor, is_ball: Tensor, allegiance: Tensor, attack: Tensor, half_size: Tensor
) -> Tensor:
    """Where the ball was and is heading, who is near it then, and whether it is in play. All zero without a ball."""
    count = is_ball.sum(dim=1)[:, None, None]
    ball_trail, ball_velocity = (
        (part * is_ball[..., None, None]).sum(dim=1, keepdim=True) / count.clamp(min=1)[..., None]
        for part in (trail, velocity.clamp(-30, 30))
    )
    seconds = trail.new_tensor([[0.4], [1.0], [2.0]])
    heading = ball_trail[:, :, :1] + ball_velocity[:, :, :2].mean(dim=2, keepdim=True) * 2.5 * (
        1 - torch.exp(-seconds / 2.5)
    )
    running = trail[:, :, :1] + velocity[:, :, 1:2] * seconds.clamp(max=1)
    offsets = torch.cat([heading - running, ball_trail - trail], dim=2)
    distances = offsets.norm(dim=-1)
    closeness = torch.exp(-distances / 3)
    possession = torch.tanh(allegiance @ closeness)
    marks = torch.cat([ball_trail[:, :, 0], heading[:, :, 2]], dim=-1).unflatten(-1, (2, 2))
    common = [
        _squash(ball_velocity / 6).flatten(2),
        torch.log1p(ball_velocity.norm(dim=-1)) - 1,
        (marks / half_size).flatten(2) * 1.5,
        _near_lines(marks, half_size, 2).flatten(2),
        torch.ones_like(ball_trail[..., 0, :1]),
    ]
    own = [
        offsets[:, :, [2, 3, 7]].flatten(2) / 20,
        distances[..., 2:4] / 20,
        2 * closeness,
        possession,
        possession * attack,
    ]
    return torch.cat([torch.cat(common, dim=-1).expand(-1, trail.shape[1], -1), *own], dim=-1) * (count > 0)


def _near_lines(place: Tensor, half_size: Tensor, reach: float) -> Tensor:
    """Signed, and 1 on a boundary line. It is in metres, so that it means the same on any pitch."""
    return torch.exp(-(half_size - place.abs()).clamp(min=-reach / 2) / reach) * place.sign()


def _velocities(paths: Tensor, lags: np.ndarray) -> Tensor:
    """Mean velocity between each lag and the next, the most recent first."""
    seconds = torch.as_tensor(np.diff(lags) / RATE, dtype=paths.dtype, device=paths.device)
    return -paths[:, :, OBSERVED - 1 - lags].diff(dim=2) / seconds[:, None]


def _jitter(paths: Tensor) -> Tensor:
    shake = paths[:, :, -24:].diff(n=2, dim=2).abs().mean(dim=(2, 3))
    return torch.log(shake[..., None] / 0.03 + 0.2)


def _squash(values: Tensor) -> Tensor:
    """Near the identity for a running player, and bounded for a shot or a glitch."""
    return 4 * torch.tanh(values / 4)


NETWORKS: dict[str, type[LstmNetwork] | type[TeamNetwork]] = {"lstm": LstmNetwork, "team": TeamNetwork}
