"""An activity model, ready to run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from touchline.core.activity.ball_network import BallNetwork
from touchline.core.activity.models import CARD_KEY, Card, read_card
from touchline.core.activity.pixel_network import PixelNetwork
from touchline.core.activity.reference_network import ReferenceNetwork
from touchline.core.detection.devices import choose_device
from touchline.core.domain.actions import ACTIONS, Architecture
from touchline.core.domain.errors import InputError
from touchline.core.domain.windows import Windows
from touchline.core.formats.atomic import atomic_path

_BATCH = {Architecture.REFERENCE: 16, Architecture.PIXELS: 2}
"""On a CPU, small enough to stay in its cache. A GPU takes eight times as many."""


@dataclass(frozen=True, eq=False)
class Recognizer:
    card: Card
    network: Any
    device: torch.device

    @classmethod
    def untrained(cls, card: Card, device: str | None = None) -> Self:
        network: torch.nn.Module
        if card.reads_pixels:
            network = PixelNetwork(card.backbone, len(ACTIONS))
        elif card.architecture is Architecture.REFERENCE:
            network = ReferenceNetwork(len(ACTIONS))
        else:
            network = BallNetwork(2 if card.architecture is Architecture.SPOTTER else len(ACTIONS))
        chosen = torch.device(choose_device(device))
        return cls(card, network.to(chosen).eval(), chosen)

    @classmethod
    def load(cls, path: Path, device: str | None = None) -> Self:
        model = cls.untrained(read_card(path), device)
        try:
            model.trained_part.load_state_dict(load_file(path))
        except RuntimeError as error:
            raise InputError(path, f"its weights do not fit the {model.card.architecture} network.") from error
        return model

    @property
    def trained_part(self) -> torch.nn.Module:
        """A frozen backbone is named in the card, and not stored."""
        return self.network.pool if self.card.reads_pixels and not self.card.fine_tuned else self.network

    @property
    def batch_size(self) -> int:
        return _BATCH.get(self.card.architecture, 256) * (1 if self.device.type == "cpu" else 8)

    def save(self, path: Path) -> None:
        weights = {name: value.cpu().contiguous() for name, value in self.trained_part.state_dict().items()}
        with atomic_path(path) as partial:
            save_file(weights, partial, {CARD_KEY: self.card.model_dump_json()})

    @torch.inference_mode()
    def probabilities(self, windows: Windows | np.ndarray) -> np.ndarray:
        """By window and class. A pixels model takes uint8 frames (window, sample, y, x, RGB)."""
        parts = []
        for start in range(0, len(windows), self.batch_size):
            inputs = self.network.inputs(windows[start : start + self.batch_size])
            parts.append(self.network(*(tensor.to(self.device) for tensor in inputs)).softmax(dim=-1))
        return torch.cat(parts).cpu().numpy() if parts else np.zeros((0, len(ACTIONS)), np.float32)
