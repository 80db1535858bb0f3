"""Detector files: Ultralytics checkpoints, and safetensors that describe their layers and name their classes."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from touchline.core.detection.runtime import ultralytics  # isort: skip
from ultralytics.nn import modules
from ultralytics.nn.tasks import DetectionModel, load_checkpoint
from ultralytics.utils.downloads import GITHUB_ASSETS_NAMES, safe_download

from touchline.core.detection.classes import class_groups
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.formats.atomic import PARTIAL_PREFIX, atomic_path

_STARTER_METADATA = {"architecture": "yolo11n", "names": '["person", "ball"]'}
_RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
_LAYERS = {*modules.__all__, "nn.ConvTranspose2d", "nn.Identity", "nn.MaxPool2d", "nn.Upsample", "nn.ZeroPad2d"}
_LAYERS -= {"TorchVision"}  # it downloads weights
_ROUNDING = 0.05
"""How far half precision may move a class's logit, on average."""


def load_network(path: Path) -> DetectionModel:
    """In evaluation mode, in single precision, on the CPU, and not fused, so that it can be trained on."""
    if not path.is_file():
        raise InputError(path, "there is no such model file.")
    with path.open("rb") as stream:
        is_safetensors = stream.read(9)[8:] == b"{"  # its header's length, then the header in JSON
    try:
        network = _from_safetensors(path) if is_safetensors else _from_checkpoint(path)
    except Exception as error:  # a foreign file fails in as many ways as there are libraries under the loader
        cause = "this is not a YOLO detector: expected an Ultralytics .pt checkpoint, or a .safetensors file from here."
        raise InputError(path, cause) from error
    head = network.model[-1] if isinstance(network, DetectionModel) else None
    if not isinstance(head, modules.Detect) or hasattr(head, "reprta") or network.task in ("obb", "classify"):
        raise InputError(path, "this model does not give upright boxes for fixed classes. Choose a YOLO detector.")
    if head.stride.min() > 8:
        raise InputError(path, "this model's grid is too coarse for players: its finest stride must be 8 px or less.")
    if not class_groups(network.names)[0]:
        found = ", ".join(list(network.names.values())[:8])
        raise InputError(path, f"none of this model's classes is named person or player. They include: {found}.")
    return network


def save_network(network: DetectionModel, path: Path) -> None:
    """As safetensors in half precision, which `load_network` reads back."""
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    description = {key: value for key, value in network.yaml.items() if key != "yaml_file"}
    metadata = {"description": json.dumps(description), "names": json.dumps(list(network.names.values()))}
    with atomic_path(path) as partial:
        save_file(tensors, partial, metadata)


def check_saving(model: Path, scratch: Path) -> None:
    """Refuse a model that would not give the same answers once it has been saved to `scratch` and read back."""
    network = load_network(model)
    picture = torch.rand((1, 3, 256, 256), generator=torch.Generator().manual_seed(0))
    cause = "this model cannot be fine-tuned: its layers are fused or its own, so the result could not be read back."
    try:
        save_network(network, scratch)
        moved = (_class_logits(load_network(scratch), picture) - _class_logits(network, picture)).abs().mean()
    except Exception as error:  # as in `load_network`
        raise InputError(model, cause) from error
    finally:
        scratch.unlink(missing_ok=True)
    if not moved < _ROUNDING:
        raise InputError(model, cause)


def download_official(name: str, path: Path) -> None:
    """Fetch one of Ultralytics' released checkpoints, such as yolo11s.pt, from its GitHub releases."""
    if name not in GITHUB_ASSETS_NAMES:
        raise TouchlineError(f"{name} is not a file, nor one of the models of Ultralytics {ultralytics.__version__}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=PARTIAL_PREFIX) as folder:
            fetched = safe_download(f"{_RELEASE}/{name}", dir=folder, retry=0, min_bytes=1e5, progress=False)
            Path(fetched).replace(path)
    except OSError as error:
        raise TouchlineError(f"{name} could not be downloaded. Fetch it elsewhere and give its path.") from error


def _from_checkpoint(path: Path) -> DetectionModel:
    # Left to itself, Ultralytics rewrites the path (it drops apostrophes), and downloads weights if none are there.
    with patch("ultralytics.utils.downloads.attempt_download_asset", str), patch("ultralytics.nn.tasks.check_suffix"):
        return load_checkpoint(path.absolute())[0]


def _from_safetensors(path: Path) -> DetectionModel:
    with safe_open(path, "pt") as stored:
        metadata = _STARTER_METADATA | (stored.metadata() or {})
    names, tensors = [str(name) for name in json.loads(metadata["names"])], load_file(path)
    with torch.random.fork_rng(devices=[]):
        network = DetectionModel(_architecture(metadata), nc=len(names), verbose=False)
    # YOLO12's released weights have biases that today's layers are built without.
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.Conv2d) and layer.bias is None and f"{name}.bias" in tensors:
            layer.bias = torch.nn.Parameter(torch.zeros(layer.out_channels))
    network.load_state_dict(tensors)
    network.names, network.task = dict(enumerate(names)), "detect"
    return network.eval()


def _architecture(metadata: dict[str, str]) -> str | dict[str, Any]:
    """Only Ultralytics' own layers and architectures: a file could otherwise name any class to call."""
    if "description" in metadata:
        description = json.loads(metadata["description"])
        if foreign := {layer for _, _, layer, _ in description["backbone"] + description["head"]} - _LAYERS:
            raise ValueError(foreign)
        return description
    if not re.fullmatch(r"yolo[\w-]+", metadata["architecture"]):
        raise ValueError(metadata["architecture"])
    return f"{metadata['architecture']}.yaml"


@torch.no_grad()
def _class_logits(network: DetectionModel, picture: torch.Tensor) -> torch.Tensor:
    answer = network.predict(picture)[1]
    return answer.get("one2many", answer)["scores"]
