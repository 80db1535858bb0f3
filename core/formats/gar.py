"""SoccerNet-GAR's annotation files, and finding the clips that they name: in folders, or still in their zips."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from touchline.core.domain.actions import Definitions
from touchline.core.domain.errors import InputError
from touchline.core.formats.activity_labels import answers_of, items_of

SPLITS = ("test", "valid", "train")
MODALITIES = {"positions": "tracking_parquet", "frames": "frames_npy"}
ITEM_SCHEMA = pl.Schema(
    {"id": pl.String(), "label": pl.String(), "match": pl.String(), "seconds": pl.Float64()}
    | {"has_positions": pl.Boolean(), "has_frames": pl.Boolean()}
)
MAX_CLIP_BYTES = 32 * 2**20


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    definitions: Definitions
    simulated: bool
    items: pl.DataFrame
    """`ITEM_SCHEMA`, and in `positions` and `frames` the clips' paths from the dataset's folder."""


def annotation_files(root: Path) -> dict[str, list[Path]]:
    """By split, the test split first: `annotations_<split>.json` or `<split>/<split>.json`.

    `root` is one split's folder, or one modality's, or holds a folder for each modality.
    """
    if not root.is_dir():
        return {}
    if (name := root.resolve().name) in SPLITS and (root / f"{name}.json").is_file():
        return {name: [root / f"{name}.json"]}
    for above in ("", "*/"):
        found = {
            split: sorted([*root.glob(f"{above}annotations_{split}.json"), *root.glob(f"{above}{split}/{split}.json")])
            for split in SPLITS
        }
        if any(found.values()):
            return {split: files for split, files in found.items() if files}
    return {}


def is_annotation_file(path: Path) -> bool:
    return path.suffix == ".json" and (path.name.startswith("annotations") or path.stem in SPLITS)


def clip_files(root: Path, items: pl.DataFrame) -> list[Path]:
    """These items' clips, and the zips that may hold them instead."""
    clips = [root.absolute() / name for modality in MODALITIES for name in items[modality].drop_nulls()]
    return [*clips, *set(map(_zip_of, clips))]


def read_split(root: Path, files: list[Path]) -> Split:
    """Opens no clip. Several files are the modalities of one split, and are joined by ID."""
    first, *others = (_read_annotations(root, file) for file in files)
    items = first.items
    for file, other in zip(files[1:], others, strict=True):
        items = items.join(other.items, on="id", how="full", coalesce=True, maintain_order="left_right")
        if len(clash := items.filter(pl.col("label") != pl.col("label_right"))):
            raise InputError(file, f"{clash['id'][0]} has another label in {files[0]}. These are different releases.")
        items = items.select("id", *(pl.coalesce(name, f"{name}_right") for name in other.items.columns[1:]))
    present = (pl.col(name).is_not_null().alias(f"has_{name}") for name in MODALITIES)
    return Split(first.name, first.definitions, first.simulated, items.with_columns(present))


def clip_bytes(root: Path, name: str) -> bytes:
    path = root.absolute() / name
    if path.is_file():
        _check_size(path, path.stat().st_size)
        return path.read_bytes()
    packed = _zip_of(path)
    if not packed.is_file():
        raise InputError(path, f"the annotations name this clip, but neither it nor {packed.name} is there.")
    try:
        archive, members = _archive(packed, packed.stat().st_mtime_ns)
        _check_size(path, members[path.name].file_size)
        return archive.read(members[path.name])
    except KeyError as error:
        raise InputError(packed, f"the archive has no {path.name}.") from error
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(packed, "the archive is damaged, cut short or locked with a password.") from error


def _zip_of(clip: Path) -> Path:
    return clip.parent.with_name(f"{clip.parent.name}.zip")


@lru_cache(maxsize=4)
def _archive(path: Path, modified: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    archive = zipfile.ZipFile(path)
    return archive, {member.filename.rpartition("/")[2]: member for member in archive.infolist()}


def _check_size(path: Path, size: int) -> None:
    if size > MAX_CLIP_BYTES:
        raise InputError(path, f"a clip of more than {MAX_CLIP_BYTES >> 20} MB is not one of SoccerNet-GAR's.")


def _read_annotations(root: Path, file: Path) -> Split:
    content, data = items_of(file)
    answers = answers_of(file, content, data)
    folder = file.parent.relative_to(root).as_posix()
    try:
        rows = [_details(item, folder) for item in data]
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        cause = "every item needs `inputs`, each with a `type` and a `path` inside the dataset's folder."
        raise InputError(file, cause) from error
    schema = {"match": pl.String, "seconds": pl.Float64} | dict.fromkeys(MODALITIES, pl.String)
    items = answers.table.select("id", "label").hstack(pl.DataFrame(rows, schema, orient="row"))
    name = str(content.get("dataset_name") or file.stem)
    return Split(name, answers.definitions or Definitions.BENCHMARK, answers.simulated, items)


def _details(item: dict[str, Any], folder: str) -> tuple[str, float | None, str | None, str | None]:
    paths = {entry["type"]: entry["path"].replace("\\", "/") for entry in item["inputs"]}
    if any(".." in path.split("/") or ":" in path or PurePosixPath(path).is_absolute() for path in paths.values()):
        raise ValueError
    metadata = item.get("metadata") or {}
    milliseconds = metadata.get("position_ms")
    positions, frames = (f"{folder}/{paths[kind]}" if kind in paths else None for kind in MODALITIES.values())
    return (
        str(metadata.get("game_id", "")),
        None if milliseconds is None else float(milliseconds) / 1000,
        positions,
        frames,
    )
