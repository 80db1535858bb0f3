"""The detectors that a workspace can use: the starter, its own, Ultralytics' official ones, and any by path."""

import re
from pathlib import Path

from touchline.core.detection.settings import STARTER
from touchline.core.domain.errors import InputError, NotFoundError, TouchlineError
from touchline.core.formats.paths import expand_home
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion

STARTER_NAME = "starter"
MODEL_SUFFIXES = (".safetensors", ".pt")


def detector_folder(workspace: Workspace) -> Path:
    """A model file here is in the list, under its stem."""
    return workspace.files("detectors")


def detectors(workspace: Workspace) -> dict[str, Path]:
    """By name, the starter first."""
    own = sorted(file for file in detector_folder(workspace).glob("[!.]*") if file.suffix in MODEL_SUFFIXES)
    return {STARTER_NAME: STARTER} | {file.stem: file for file in own if file.stem != STARTER_NAME}


def new_detector_path(workspace: Workspace, name: str) -> Path:
    """Where to save a fine-tuned model so that it joins the list. A name that is taken gets a number."""
    stem = re.sub(r"[^\w -]+", "-", name).strip(" -")[:60] or "detector"
    taken = detectors(workspace)
    free = next(c for c in (stem, *(f"{stem} {n}" for n in range(2, len(taken) + 3))) if c not in taken)
    return detector_folder(workspace) / f"{free}.safetensors"


def detector_deletion(workspace: Workspace, name: str) -> Deletion:
    """With the record of its training. Runs that it made stay as they are."""
    return Deletion(title=f"the detector {name}", files=_own_files(workspace, name))


def rename_detector(workspace: Workspace, name: str, new_name: str) -> str:
    """Gives the name that it got. Its runs keep theirs, and later ones still join them."""
    if not new_name.strip():
        raise TouchlineError("Give the detector a name.")
    if new_name.strip() == name:
        return name
    files, stem = _own_files(workspace, name), new_detector_path(workspace, new_name).stem
    for file in filter(Path.exists, files):
        file.rename(file.with_stem(stem))
    return stem


def _own_files(workspace: Workspace, name: str) -> tuple[Path, Path]:
    if name == STARTER_NAME:
        raise TouchlineError("The starter detector cannot be deleted or renamed.")
    if not (path := detectors(workspace).get(name)):
        raise NotFoundError("That detector is no longer in the workspace.")
    return path, path.with_suffix(".json")


def is_official_name(model: str) -> bool:
    """Whether it looks like yolo11s or yolo11s.pt."""
    return bool(re.fullmatch(r"yolo[\w-]+(\.pt)?", model))


def detector_path(workspace: Workspace, model: str) -> Path:
    """The file behind a name in the list, a path, or an official name, which is downloaded the first time."""
    known, path = detectors(workspace), expand_home(model)
    if model in known:
        return known[model]
    if path.is_file():
        return path.resolve()
    if not is_official_name(model):
        raise InputError(path, f"there is no such model file. The models in this workspace are: {', '.join(known)}.")
    path = detector_folder(workspace) / f"{path.stem}.pt"
    if not path.exists():
        from touchline.core.detection.weights import download_official

        download_official(path.name, path)
    return path


def model_cache(workspace: Workspace) -> Path:
    """For `load_detector`."""
    return workspace.cache("detectors")
