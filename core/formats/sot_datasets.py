"""AVisT, OTB and LaSOT as they are distributed. The frames may be absent."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.domain.target import Rules, Target
from touchline.core.formats.paths import Permit
from touchline.core.formats.sot_boxes import read_boxes, read_flags
from touchline.core.formats.text import read_text
from touchline.core.video.images import image_files

_LASOT = "groundtruth.txt"
_OTB_NAMES = ("groundtruth_rect.txt", "groundtruth_rect.1.txt", "groundtruth_rect.2.txt")
_FLAGS = ("full_occlusion", "out_of_view")
# OTB's own toolkit starts these two late: by name, how many frames the download has and how many are skipped.
_OTB_LATE_STARTS = {"David": (770, 299), "Tiger1": (354, 5)}


@dataclass(frozen=True, eq=False)
class SotSequence:
    name: str
    target: Target
    frames: Path | None
    files: tuple[Path, ...]
    """Its annotation and its flags."""
    start: int = 0
    """The frame in `frames` that the first box belongs to."""


@dataclass(frozen=True)
class SotDataset:
    root: Path
    sequences: list[SotSequence]


def is_sot_dataset(path: Path) -> bool:
    """Looks at names only, and at most three folders deep."""
    return path.is_dir() and bool(_annotation_folder(path) or _sequence_files(path))


def read_sot_dataset(path: Path, permit: Permit = Path) -> SotDataset:
    """`path` is a dataset, its `anno` folder, or one sequence's folder. `permit` raises for what may not be read."""
    if not path.is_dir():
        raise InputError(path, "expected a dataset's folder." if path.exists() else "there is no such folder.")
    path = path.resolve()
    if folder := _annotation_folder(path):
        return SotDataset(folder.parent, [_avist_sequence(file, permit) for file in text_files(folder)])
    files = _sequence_files(path)
    if (listing := path / "testing_set.txt").is_file():
        listed = set(read_text(permit(listing)).split())
        files = [file for file in files if file.parent.name in listed]
    if not files:
        raise InputError(
            path,
            "found no single-object annotations. Expected anno/<name>.txt (AVisT), <name>/groundtruth_rect.txt (OTB) "
            "or <class>/<name>/groundtruth.txt (LaSOT).",
        )
    sequences: dict[str, SotSequence] = {}
    for file in files:
        sequence = (_lasot_sequence if file.name == _LASOT else _otb_sequence)(file, permit)
        if sequences.setdefault(sequence.name, sequence) is not sequence:
            raise InputError(file, f"another folder of this dataset is also named {sequence.name}.")
    return SotDataset(path, list(sequences.values()))


def annotations_of(footage: Path) -> list[Path]:
    """The single-object labels and flags that lie with a folder of frames, in any of the layouts."""
    folder = footage.absolute().parent if footage.name == "img" else footage.absolute()
    root, name = folder.parent.parent, folder.name
    beside = [folder / file for file in (_LASOT, *_OTB_NAMES, *(f"{kind}.txt" for kind in _FLAGS))]
    apart = [root / "anno" / f"{name}.txt", *(root / kind / f"{name}_{kind}.txt" for kind in _FLAGS)]
    return [file for file in beside + apart if file.is_file()]


def text_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.[tT][xX][tT]") if file.name[0] != ".")


def _annotation_folder(path: Path) -> Path | None:
    folder = path if path.name == "anno" else path / "anno"
    return folder if text_files(folder) else None


def _sequence_files(path: Path) -> list[Path]:
    """The annotations at the first depth that has any. Folders of frames are not listed, since they are huge."""
    folders = [path]
    for depth in range(4):
        if depth:
            folders = [child for folder in folders for child in folder.glob("*/") if child.name not in ("img", "img1")]
        if files := [
            folder / name for folder in folders for name in (_LASOT, *_OTB_NAMES) if (folder / name).is_file()
        ]:
            # OTB's Human4 comes with an empty file for a first target that it does not have.
            return sorted(file for file in files if file.stat().st_size or len(file.suffixes) == 1)
    return []


def _avist_sequence(file: Path, permit: Permit) -> SotSequence:
    root, name = file.parent.parent, file.stem
    flags = [root / kind / f"{name}_{kind}.txt" if (root / kind).is_dir() else None for kind in _FLAGS]
    frames = root / "sequences" / name
    target = _target(file, flags, "avist", permit)
    return SotSequence(name, target, _frames(frames / "img") or _frames(frames), (file, *filter(None, flags)))


def _lasot_sequence(file: Path, permit: Permit) -> SotSequence:
    flags = [path if (path := file.with_name(f"{kind}.txt")).exists() else None for kind in _FLAGS]
    target = _target(file, flags, "lasot", permit)
    return SotSequence(file.parent.name, target, _frames(file.parent / "img"), (file, *filter(None, flags)))


def _otb_sequence(file: Path, permit: Permit) -> SotSequence:
    name = file.parent.name + "".join(f"_{number}" for number in re.findall(r"\.(\d+)\.txt$", file.name))
    target, frames = _target(file, [None, None], "avist", permit), _frames(file.parent / "img")
    whole, skipped = _OTB_LATE_STARTS.get(name, (0, 0))
    if len(target) == whole:
        target = Target(target.boxes[skipped:], target.occluded[skipped:], target.out_of_view[skipped:])
    start = skipped if whole and frames and len(image_files(frames)) == whole else 0
    return SotSequence(name, target, frames, (file,), start)


def _target(file: Path, flag_files: list[Path | None], rules: Rules, permit: Permit) -> Target:
    boxes = read_boxes(permit(file)).values
    occluded, gone = (
        read_flags(permit(path), len(boxes)) if path else np.zeros(len(boxes), bool) for path in flag_files
    )
    return Target(boxes, occluded, gone, rules)


def _frames(folder: Path) -> Path | None:
    return folder if folder.is_dir() and any(folder.iterdir()) else None
