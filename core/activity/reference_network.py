"""SoccerNet-GAR's tracking model: a 20-layer graph isomorphism network over role edges, then a maximum over time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from touchline.core.domain.windows import NODE_TEAMS, NODES, SAMPLES, Windows
from touchline.core.pitch.graph import role_edges

SENTINEL = -2.0
_WIDTH, _DEPTH = 64, 20


def node_features(windows: Windows) -> np.ndarray:
    """The benchmark's eight: x, y, is_ball, is_home, is_away, dx, dy and z. A missing node has the sentinel."""
    present = windows.present[..., None]
    places = np.where(present, windows.positions[..., :2].clip(-99, 99), np.nan)
    steps = np.nan_to_num(np.diff(places, axis=1, prepend=np.nan))
    flags = np.broadcast_to(NODE_TEAMS[:, None] == (-1, 0, 1), (*places.shape[:3], 3))
    heights = np.nan_to_num(windows.positions[..., 2:]) * flags[..., :1]
    features = np.concatenate([places / (85, 50), flags, steps / 110, heights / 30], axis=-1)
    return np.where(present, features, SENTINEL).astype(np.float32)


def classifier_head(features: int, classes: int) -> nn.Module:
    """The benchmark puts the same head on both modalities."""
    return nn.Sequential(nn.Dropout(0.1), nn.Linear(features, 64), nn.ReLU(), nn.Dropout(0.05), nn.Linear(64, classes))


class ReferenceNetwork(nn.Module):
    """Missing nodes are dropped before the first layer: they reach no neighbour, no pool and no batch statistic."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(8, _WIDTH)
        self.blocks = nn.ModuleList(_Block() for _ in range(_DEPTH))
        self.time = nn.Parameter(0.02 * torch.randn(SAMPLES, _WIDTH))
        self.head = classifier_head(_WIDTH, classes)

    def inputs(self, windows: Windows) -> tuple[Tensor, ...]:
        edges = role_edges(NODE_TEAMS, windows.roles[:, None], windows.present)
        return torch.from_numpy(node_features(windows)), torch.from_numpy(edges)

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        present = (features[..., 0] != SENTINEL).flatten(0, 1)
        graph, node = present.nonzero(as_tuple=True)
        links = (edges.flatten(0, 1) & present[:, None])[graph, node]
        receiver, sender = links.nonzero(as_tuple=True)
        neighbours = (present.flatten().cumsum(0) - 1)[graph[receiver] * NODES + sender]
        degrees = links.sum(dim=1)
        starts = degrees.cumsum(0) - degrees
        nodes = self.embed(features.flatten(0, 1)[graph, node])
        for block in self.blocks:
            nodes = block(nodes, neighbours, starts)
        totals = features.new_zeros(len(present), _WIDTH).index_add(0, graph, nodes.float())
        means = totals / present.sum(dim=1, keepdim=True).clamp(min=1)
        return self.head((means.view(-1, SAMPLES, _WIDTH) + self.time).max(dim=1).values)


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before = nn.Sequential(nn.LayerNorm(_WIDTH), nn.ReLU(inplace=True))
        self.epsilon = nn.Parameter(torch.zeros(1))
        layers = [(nn.Linear(_WIDTH, _WIDTH), nn.BatchNorm1d(_WIDTH), nn.ReLU(inplace=True)) for _ in range(2)]
        self.update = nn.Sequential(*layers[0], *layers[1])

    def forward(self, nodes: Tensor, neighbours: Tensor, starts: Tensor) -> Tensor:
        own = self.before(nodes)
        if self.training:
            own = own * _dropout_mask(own)
        return nodes + self.update(_NeighbourSum.apply(own, neighbours, starts).addcmul(own, 1 + self.epsilon))


def _dropout_mask(values: Tensor) -> Tensor:
    """Drops a tenth. Rows are drawn from a small pool: on a CPU, a fresh draw for every value doubles a step's time."""
    pool = nn.functional.dropout(values.new_ones(256, _WIDTH), 0.1)
    return pool.index_select(0, torch.randint(len(pool), (len(values),), device=values.device))


class _NeighbourSum(torch.autograd.Function):
    """Edges run both ways, so the gradient of the sum over neighbours is the same sum."""

    @staticmethod
    def forward(context: Any, values: Tensor, neighbours: Tensor, starts: Tensor) -> Tensor:
        context.save_for_backward(neighbours, starts)
        return nn.functional.embedding_bag(neighbours, values.detach(), starts, mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        neighbours, starts = context.saved_tensors
        return nn.functional.embedding_bag(neighbours, gradients[0].contiguous(), starts, mode="sum"), None, None
