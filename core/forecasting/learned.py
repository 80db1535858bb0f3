"""A trained forecaster: a few networks averaged over the pitch's four mirror images, with calibrated regions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from touchline.core.domain.errors import InputError
from touchline.core.forecasting.forecaster import Card, Forecast
from touchline.core.forecasting.networks import BETWEEN_KNOTS, KNOTS, NETWORKS, TYPICAL_ERROR, Inputs
from touchline.core.forecasting.windows import BALL, RATE, Observed
from touchline.core.formats.atomic import atomic_path

_MIRRORS = ((1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0))
_INTEGRAL = (BETWEEN_KNOTS.cumsum(axis=0) / RATE).astype(np.float32)
_SPREAD = (BETWEEN_KNOTS * (BETWEEN_KNOTS @ TYPICAL_ERROR)[:, None] ** 2).astype(np.float32)


class Learned(nn.Module):
    widening: Tensor

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card = card
        self.members = nn.ModuleList(NETWORKS[card.architecture]() for _ in range(card.members))
        # What turns the networks' own spread into an 80% region: at each knot, for players and for the ball.
        self.register_buffer("widening", torch.ones(2, len(KNOTS)))
        self.eval()

    @classmethod
    def load(cls, path: Path, card: Card) -> Self:
        model, weights = cls(card), load_file(path)
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(path, f"its weights do not fit the {card.architecture} forecaster.") from error
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise InputError(path, "some of its weights are not numbers.")
        return model

    def save(self, path: Path) -> None:
        weights = {name: weight.cpu().contiguous() for name, weight in self.state_dict().items()}
        with atomic_path(path) as partial:
            partial.write_bytes(save(weights, {"forecaster": self.card.model_dump_json()}))

    @torch.inference_mode()
    def forecast(self, observed: Observed, members: Sequence[nn.Module] = ()) -> Forecast:
        """Averaging over the mirror images makes the result exactly independent of the direction of play."""
        inputs = Inputs.of(observed, self.widening.device)
        signs = inputs.paths.new_tensor(_MIRRORS)
        mirrored = inputs.mirrored(signs)
        outputs = zip(*(member(mirrored) for member in members or self.members), strict=True)
        velocities, spreads = (torch.stack(output).mean(dim=0).unflatten(0, (len(signs), -1)) for output in outputs)
        velocities = (velocities * signs[:, None, None, None]).mean(dim=0)
        spreads[..., 1] *= signs.prod(dim=1)[:, None, None, None]
        spreads = spreads.mean(dim=0) * self.widening[(inputs.sides == BALL).long()][..., None] ** 2
        absent = np.where(observed.present, np.float32(0), np.nan)[..., None, None]
        paths = inputs.paths[:, :, -1:].cpu().numpy() + _INTEGRAL @ velocities.cpu().numpy()
        return Forecast(paths + absent, _SPREAD @ spreads.cpu().numpy() + absent)
