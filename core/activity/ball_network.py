"""Our positions model. An action is what happens to the ball, so the graph is the ball and those nearest to it.

It reads no roles and takes height as optional. Mirroring the pitch, swapping the teams or reordering a team's players
changes none of its inputs, so it need not learn that from data.
"""

import torch
from torch import Tensor, nn

from touchline.core.domain.pitch import GOAL_WIDTHS, STANDARD_SIZES
from touchline.core.domain.sport import Sport
from touchline.core.domain.windows import EVENT_SAMPLE, NODE_TEAMS, SAMPLE_SECONDS, SAMPLES, Windows

_GOAL_LINE, _TOUCHLINE = (side / 2 for side in STANDARD_SIZES[Sport.SOCCER])
_POST = GOAL_WIDTHS[Sport.SOCCER] / 2
_NEIGHBOURS = 4
_BALL_FEATURES, _EDGE_FEATURES, _TEAM_FEATURES = 27, 12, 8
_EDGE_WIDTH = 24


class BallNetwork(nn.Module):
    def __init__(self, classes: int, width: int = 96) -> None:
        super().__init__()
        self.edge = nn.Sequential(
            nn.Linear(_EDGE_FEATURES, _EDGE_WIDTH), nn.ReLU(), nn.Linear(_EDGE_WIDTH, _EDGE_WIDTH)
        )
        self.sample = nn.Linear(_BALL_FEATURES + _TEAM_FEATURES + 2 * _EDGE_WIDTH, width)
        self.time = nn.Parameter(0.1 * torch.randn(SAMPLES, width))
        self.blocks = nn.Sequential(*(_TimeBlock(width, reach) for reach in (1, 1, 2, 4)))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Sequential(nn.Linear(4 * width, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, classes))

    def inputs(self, windows: Windows) -> tuple[Tensor, ...]:
        return (torch.from_numpy(windows.positions),)

    def forward(self, positions: Tensor) -> Tensor:
        ball, edges, linked, teams = _describe(positions)
        messages = self.edge(edges).relu() * linked
        samples = self.sample(torch.cat([ball, teams, messages[:, :, 0], messages.sum(dim=2) / 2], dim=-1))
        samples = self.norm(self.blocks(samples + self.time))
        around_event = samples[:, EVENT_SAMPLE - 1 : EVENT_SAMPLE + 2].flatten(1)
        return self.head(torch.cat([around_event, samples.max(dim=1).values], dim=-1))


class _TimeBlock(nn.Module):
    """A residual convolution over time, written as one matrix product, which is faster on sequences this short."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach, self.norm, self.mix = reach, nn.LayerNorm(width), nn.Linear(3 * width, width)

    def forward(self, samples: Tensor) -> Tensor:
        padded = nn.functional.pad(self.norm(samples).relu(), (0, 0, self.reach, self.reach))
        return samples + self.mix(torch.cat([padded[:, step * self.reach :][:, :SAMPLES] for step in range(3)], dim=-1))


def _describe(positions: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Features of the ball, of its edges, which edges exist, and features of the teams, for each sample."""
    present = positions[..., :2].isfinite().all(dim=-1)
    x, y = (positions[..., axis].where(present, 0).clamp(-99, 99) for axis in (0, 1))
    ball_seen = present[:, :, 0]
    samples = torch.arange(SAMPLES, device=positions.device)
    nearest_seen = ((samples[:, None] - samples).abs() + SAMPLES * ~ball_seen[:, None]).argmin(dim=-1)
    x, y = (torch.cat([axis[..., 0].gather(1, nearest_seen)[..., None], axis[..., 1:]], dim=-1) for axis in (x, y))
    x, y = (axis * (1 - 2 * (axis[:, EVENT_SAMPLE, :1, None] < 0)) for axis in (x, y))
    moving = _onwards(present) & present
    vx, vy = ((_onwards(axis) - axis) * moving / SAMPLE_SECONDS for axis in (x, y))
    height = positions[:, :, 0, 2].where(ball_seen, torch.nan)
    ball = _ball_features(x[..., 0], y[..., 0], vx[..., 0], vy[..., 0], height, ball_seen, moving[..., 0])
    return ball, *_player_features(x, y, vx, vy, present[..., 1:])


def _onwards(values: Tensor) -> Tensor:
    """Each sample's successor. The last has itself."""
    return torch.cat([values[:, 1:], values[:, -1:]], dim=1)


def _ball_features(x: Tensor, y: Tensor, vx: Tensor, vy: Tensor, z: Tensor, seen: Tensor, moving: Tensor) -> Tensor:
    has_height, z = z.isfinite(), z.nan_to_num(0).clamp(0, 30)
    speed, to_goal = vx.hypot(vy), (_GOAL_LINE - x).hypot(y)
    next_vx, next_vy, turning = _onwards(vx), _onwards(vy), moving & _onwards(moving)
    at_goal_line = y + vy * (_GOAL_LINE - x) / vx.clamp(min=0.5)
    columns = [
        *(x / _GOAL_LINE, y / _TOUCHLINE, torch.exp(-to_goal / 15)),
        *(((axis - axis[:, EVENT_SAMPLE, None]) / 25).tanh() for axis in (x, y)),
        *(((x.abs() - _GOAL_LINE) / scale).tanh() for scale in (1, 10)),
        *(((y.abs() - _TOUCHLINE) / scale).tanh() for scale in (1, 6)),
        ((y.abs() - _POST) / 2).tanh(),
        *((vx / 20).tanh() * 2, (vy / 20).tanh() * 2, (speed / 20).tanh() * 2, (speed / 2).tanh()),
        (vx > 0.5) * torch.exp(-at_goal_line.abs() / 6),
        turning * (vx * next_vx + vy * next_vy) / (speed * _onwards(speed) + 1),
        turning * ((next_vx - vx).hypot(next_vy - vy) / 10).tanh() * 2,
        turning * ((_onwards(speed) - speed) / 8).tanh() * 2,
        turning * ((_onwards(speed) + 1) / (speed + 1)).log().mul(4).tanh(),
        *(z / 4, z.tanh(), (z - 2).mul(1.5).tanh() * has_height),
        ((_onwards(z) - z) * (has_height & _onwards(has_height)) / 1.5).tanh() * 2,
        *(has_height, has_height.any(dim=1, keepdim=True).expand_as(seen), seen, moving),
    ]
    return torch.stack([column.float() for column in columns], dim=-1)


def _player_features(x: Tensor, y: Tensor, vx: Tensor, vy: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Teams are told apart as the actor's and the other, the actor being whoever is nearest the ball at the event."""
    dx, dy = x[..., 1:] - x[..., :1], y[..., 1:] - y[..., :1]
    distance = (dx * dx + dy * dy).sqrt().where(present, 1e3)
    actor = distance[:, EVENT_SAMPLE].argmin(dim=-1, keepdim=True)
    teams = torch.as_tensor(NODE_TEAMS[1:], device=x.device)
    mates = (teams == teams[actor])[:, None].expand_as(present)
    speed = (vx * vx + vy * vy)[..., 1:].sqrt().clamp(max=10)
    near, who = distance.topk(_NEIGHBOURS, largest=False)

    def of_near(values: Tensor) -> Tensor:
        return values.gather(2, who)

    edges = [
        *((of_near(dx) / 5).tanh(), (of_near(dy) / 5).tanh(), torch.exp(-near), torch.exp(-near / 5)),
        *((of_near(axis[..., 1:]) / 5).tanh() for axis in (vx, vy)),
        *(of_near(speed) / 4, of_near(mates) * 2.0 - 1, (who == actor[..., None]).float()),
        ((of_near(y[..., 1:]).abs() - _TOUCHLINE + 1) / 2).tanh(),
        torch.exp(-(_GOAL_LINE - of_near(x[..., 1:])).hypot(of_near(y[..., 1:])) / 8),
        ((of_near(vx[..., 1:]) - vx[..., :1]).hypot(of_near(vy[..., 1:]) - vy[..., :1]) / 6).tanh(),
    ]
    columns = []
    for side in (present & mates, present & ~mates):
        count = side.sum(dim=-1).clamp(min=1)
        front = x[..., 1:].where(side, -_GOAL_LINE).amax(dim=-1)
        columns += [count / 11, (speed * side).sum(dim=-1) / count / 2, (dx * side).sum(dim=-1) / count / 15]
        columns.append(((_GOAL_LINE - front) / 15).tanh())
    return torch.stack(edges, dim=-1), of_near(present)[..., None], torch.stack(columns, dim=-1)
