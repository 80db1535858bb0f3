"""A YOLO network cut down to the one graph that both devices run: bytes in, the best raw candidates out."""

from pathlib import Path

import torch
from torch import Tensor, nn

from touchline.core.detection.candidates import CANDIDATES
from touchline.core.detection.classes import class_groups
from touchline.core.detection.weights import load_network


class Graph(nn.Module):
    """Boxes are decoded outside, in single precision and only for the few candidates that score."""

    people: Tensor
    balls: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        network = load_network(path)
        head = network.model[-1]
        # The one-to-many branch scores weak detections better, and tiles need suppression in any case.
        branch = head.one2many if head.cv2 is not None else head.one2one
        self.box_heads, self.class_heads = branch["box_head"], branch["cls_head"]
        self.sources: list[int] = head.f
        self.strides = [int(stride) for stride in head.stride]
        self.layers = network.fuse(verbose=False).model[:-1]
        people, balls = class_groups(network.names)
        self.register_buffer("people", torch.tensor(people))
        self.register_buffer("balls", torch.tensor(balls or people))
        self.ball_offset = 0.0 if balls else -100.0
        self.eval().requires_grad_(False)

    def forward(self, sheet: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From height x width x RGB bytes to each candidate's cell, person and ball logits, and box logits."""
        x = sheet[None].permute(0, 3, 1, 2).to(next(self.parameters()).dtype) / 255
        outputs: list[Tensor] = []
        for layer in self.layers:
            if layer.f != -1:
                x = outputs[layer.f] if isinstance(layer.f, int) else [outputs[source] for source in layer.f]  # type: ignore[assignment]
            x = layer(x)
            outputs.append(x)
        features = [outputs[source] for source in self.sources]
        classes = _by_cell(self.class_heads, features)
        logits = torch.stack([classes[:, self.people].amax(1), classes[:, self.balls].amax(1) + self.ball_offset], 1)
        cells = logits.amax(1).topk(CANDIDATES).indices
        boxes = _by_cell(self.box_heads, features)
        return cells, logits.index_select(0, cells).float(), boxes.index_select(0, cells).float()


def _by_cell(heads: nn.ModuleList, features: list[Tensor]) -> Tensor:
    """A row for each cell of each level. Both devices keep channels last, so this moves no data."""
    maps = (head(level).permute(0, 2, 3, 1) for head, level in zip(heads, features, strict=True))
    return torch.cat([level.flatten(0, 2) for level in maps])
