"""Detector files: Ultralytics checkpoints, and safetensors that name their architecture and classes."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from touchline.core.detection.runtime import ultralytics  # isort: skip
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import DetectionModel, load_checkpoint
from ultralytics.utils.downloads import GITHUB_ASSETS_NAMES, attempt_download_asset

from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.formats.atomic import PARTIAL_PREFIX, atomic_path

_STARTER_METADATA = {"architecture": "yolo11n", "names": '["person", "ball"]'}
_PEOPLE = {"person", "people", "pedestrian", "human", "player", "goalkeeper", "goalie", "keeper", "referee", "ref"}
_BALLS = {"ball", "football", "basketball", "handball"}


def load_network(path: Path) -> DetectionModel:
    """In evaluation mode, in single precision, on the CPU, and not fused, so that it can be trained on."""
    if not path.is_file():
        raise InputError(path, "there is no such model file.")
    with path.open("rb") as stream:
        is_safetensors = stream.read(9)[8:] == b"{"  # its header's length, then the header in JSON
    try:
        network = _from_safetensors(path) if is_safetensors else load_checkpoint(path.absolute())[0]
    except Exception as error:  # a foreign file fails in as many ways as there are libraries under the loader
        cause = "this is not a YOLO detector: expected an Ultralytics .pt checkpoint, or a .safetensors file from here."
        raise InputError(path, cause) from error
    head = network.model[-1] if isinstance(network, DetectionModel) else None
    if not isinstance(head, Detect) or hasattr(head, "reprta") or network.task in ("obb", "classify"):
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
    metadata = {
        "architecture": Path(network.yaml["yaml_file"]).stem,
        "names": json.dumps(list(network.names.values())),
    }
    with atomic_path(path) as partial:
        save_file(tensors, partial, metadata)


def class_groups(names: dict[int, str]) -> tuple[list[int], list[int]]:
    """The classes that are people and those that are the ball, by name."""
    words = {index: re.findall(r"[a-z]+", name.lower()) or [""] for index, name in names.items()}
    people = [index for index, parts in words.items() if _PEOPLE & {part.removesuffix("s") for part in parts}]
    return people, [index for index, parts in words.items() if index not in people and parts[-1] in _BALLS]


def download_official(name: str, path: Path) -> None:
    """Fetch one of Ultralytics' released checkpoints, such as yolo11s.pt, from its GitHub releases."""
    if name not in GITHUB_ASSETS_NAMES:
        raise TouchlineError(f"{name} is not a file, nor one of the models of Ultralytics {ultralytics.__version__}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=PARTIAL_PREFIX) as folder:
            Path(attempt_download_asset(Path(folder) / name, retry=0, progress=False)).replace(path)
    except OSError as error:
        raise TouchlineError(f"{name} could not be downloaded. Fetch it elsewhere and give its path.") from error


def _from_safetensors(path: Path) -> DetectionModel:
    with safe_open(path, "pt") as stored:
        metadata = _STARTER_METADATA | (stored.metadata() or {})
    names = [str(name) for name in json.loads(metadata["names"])]
    # Only an architecture that Ultralytics ships: a description from the file could name any class to call.
    if not re.fullmatch(r"yolo[\w-]+", metadata["architecture"]):
        raise ValueError(metadata["architecture"])
    with torch.random.fork_rng(devices=[]):
        network = DetectionModel(f"{metadata['architecture']}.yaml", nc=len(names), verbose=False)
    network.load_state_dict(load_file(path))
    network.names, network.task = dict(enumerate(names)), "detect"
    return network.eval()
