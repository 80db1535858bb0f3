"""The pixels model: a pretrained backbone on 16 frames, pooled over time."""

import numpy as np
import torch
from torch import Tensor, nn

from touchline.core.activity.reference_network import classifier_head
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.windows import FRAME_SIDE, SAMPLES

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_WIDTH = 128


class Backbone(nn.Module):
    """A timm model ("timm/..."), or an image or video model of transformers, such as DINOv2 or VideoMAE."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.from_timm = name.startswith("timm/")
        try:
            self.model = _timm_model(name) if self.from_timm else _transformers_model(name)
            self.takes_clips = not self.from_timm and hasattr(self.model.config, "num_frames")
            with torch.no_grad():
                blank = torch.zeros(1, SAMPLES, FRAME_SIDE, FRAME_SIDE, 3, dtype=torch.uint8)
                _, self.steps, self.width = self.eval()(blank).shape
        except Exception as error:  # Each library, and the hub's client, has errors of its own.
            raise TouchlineError(
                f"The backbone {name} could not be loaded ({str(error).partition(chr(10))[0][:160]}). Name an image or "
                "video model on Hugging Face that has safetensors weights and no code of its own, or a folder that "
                "holds one. The first use needs a connection."
            ) from error

    def forward(self, frames: Tensor) -> Tensor:
        """From uint8 RGB (clip, frame, y, x, 3) to (clip, step, feature)."""
        mean, deviation = (255 * torch.tensor(values, device=frames.device) for values in (_MEAN, _DEVIATION))
        pixels = ((frames - mean) / deviation).permute(0, 1, 4, 2, 3)
        if self.from_timm:
            features = self.model(pixels.flatten(0, 1))
        elif self.takes_clips:
            steps = SAMPLES // getattr(self.model.config, "tubelet_size", SAMPLES)
            features = self.model(pixel_values=pixels).last_hidden_state.unflatten(1, (steps, -1)).mean(dim=2)
        else:
            hidden = self.model(pixel_values=pixels.flatten(0, 1)).last_hidden_state
            features = hidden.mean(dim=(2, 3) if hidden.dim() == 4 else 1)
        return features.reshape(len(frames), -1, features.shape[-1]).float()


class TemporalHead(nn.Module):
    """Sees each step's features and their change, which is where a frozen image model shows movement."""

    def __init__(self, steps: int, features: int, classes: int) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(2 * features, affine=False)
        self.step = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * features, _WIDTH))
        self.time = nn.Parameter(torch.randn(steps, _WIDTH) * 0.5)
        self.head = classifier_head(_WIDTH, classes)

    def forward(self, features: Tensor) -> Tensor:
        change = features.diff(dim=1, prepend=features[:, :1]).abs()
        steps = self.standardise(torch.cat([features, change], dim=-1).mT).mT
        return self.head((self.step(steps) + self.time).max(dim=1).values)


class PixelNetwork(nn.Module):
    def __init__(self, backbone: str, classes: int) -> None:
        super().__init__()
        self.backbone = Backbone(backbone)
        self.pool = TemporalHead(self.backbone.steps, self.backbone.width, classes)

    def inputs(self, frames: np.ndarray) -> tuple[Tensor, ...]:
        return (torch.from_numpy(frames),)

    def forward(self, frames: Tensor) -> Tensor:
        return self.pool(self.backbone(frames))


def _timm_model(name: str) -> nn.Module:
    import timm

    return timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0)


def _transformers_model(name: str) -> nn.Module:
    from transformers import AutoModel, logging

    logging.disable_progress_bar()
    # A configuration may name an attention kernel on the Hub, which is code.
    return AutoModel.from_pretrained(
        name, use_safetensors=True, trust_remote_code=False, attn_implementation=None, dtype=torch.float32
    )
