"""Single-object datasets, their attribute files and trackers' results, brought into the workspace."""

import hashlib
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Run, new_id
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.limits import MAX_FRAME_SIDE
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import View
from touchline.core.domain.target import TARGET_TRACK, followed_tracks
from touchline.core.domain.visibility import ATTRIBUTES
from touchline.core.formats.paths import Permit
from touchline.core.formats.sot_attributes import read_attributes
from touchline.core.formats.sot_datasets import SotSequence, read_sot_dataset
from touchline.core.formats.sot_results import find_results, pair_by_name, read_sequence_result
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.sot_scores import run_summary, true_target
from touchline.core.workspace.store import Workspace

_FPS = 30
"""The benchmarks state no frame rate, and most of their videos have this one."""


def add_sot_dataset(workspace: Workspace, path: Path, progress: Progress = silent, permit: Permit = Path) -> list[Clip]:
    """Every sequence's clip, those that were already there included. Attribute files in the folder are read too."""
    dataset = read_sot_dataset(path, permit)
    # OTB's folder of sequences is often just called that.
    title = (dataset.root.parent if dataset.root.name in ("sequences", "data") else dataset.root).name
    known = {run.provenance.get("labels"): run.clip for run in workspace.runs(origins=[Origin.TARGET])}
    clips = []
    for done, sequence in enumerate(dataset.sequences):
        progress(done / len(dataset.sequences), sequence.name)
        digest = hashlib.blake2b(sequence.name.encode() + sequence.target.boxes.tobytes(), digest_size=10).hexdigest()
        clip = workspace.clip(known[digest]) if digest in known else None
        if clip is None or (sequence.frames and not clip.source):
            if sequence.frames:
                for opened in [sequence.frames, *filter(Path.is_symlink, sequence.frames.iterdir())]:
                    permit(opened)
            clip = _add_sequence(workspace, sequence, title, digest, frameless=clip)
        clips.append(clip)
    for file in sorted([*dataset.root.glob("*attributes.json"), *dataset.root.glob("*scenarios.json")]):
        _tag(workspace, clips, permit(file))
    return [workspace.clip(clip.id) for clip in clips]


def _add_sequence(
    workspace: Workspace, sequence: SotSequence, dataset: str, digest: str, frameless: Clip | None
) -> Clip:
    """Frames that arrive after their annotations take over the clip's place, with its tags and results."""
    target, start = sequence.target, sequence.start
    details: dict[str, Any] = {
        "name": sequence.name,
        "sequence": sequence.name,
        "dataset": dataset,
        "view": View.BROADCAST,
    }
    if frameless:
        details |= {"name": frameless.name, "dataset": frameless.dataset, "tags": frameless.tags}
    video = open_video(sequence.frames, _FPS) if sequence.frames else None
    if video and video.frame_count < start + len(target):
        raise InputError(video.path, f"it has {video.frame_count} frames, but its annotation has {len(target)} boxes.")
    with workspace.catalogue.transaction():
        if video:
            clip = add_video(workspace, video, **details)
        else:
            width, height = (
                (target.boxes[:, :2] + 1.5 * target.boxes[:, 2:])
                .max(axis=0)
                .clip(16, MAX_FRAME_SIDE)
                .astype(int)
                .tolist()
            )
            clip = workspace.add_clip(Clip(fps=_FPS, frame_count=len(target), width=width, height=height, **details))
        span: dict[str, Any] = {"clip": clip.id, "start": start, "stop": start + len(target)}
        truth = Run(
            origin=Origin.TARGET,
            name=TRUTH_NAME,
            settings={"rules": target.rules},
            provenance={"labels": digest},
            **span,
        )
        workspace.add_run(truth, target.tracks(start))
        for run in reversed(workspace.runs(frameless.id, [Origin.FOLLOWED]) if frameless else []):
            moved = workspace.stored_tracks(run.id).with_columns(pl.col("frame") + start)
            workspace.add_run(run.model_copy(update={"id": new_id(), **span}), moved)
    if frameless:
        workspace.delete_clip(frameless.id)
    return clip


def attach_attributes(workspace: Workspace, path: Path) -> int:
    """Tag the clips that one of pytracking's attribute or scenario files names, and say how many those are."""
    if not (tagged := _tag(workspace, workspace.clips(), path)):
        raise InputError(path, "it names no sequence that is in the library. Add the dataset first.")
    return tagged


def _tag(workspace: Workspace, clips: list[Clip], path: Path) -> int:
    file = read_attributes(path)
    # Other benchmarks reuse words such as Occlusion by rules of their own, so their codes are kept in the tag.
    avists = file.holds_scenarios or set(file.names.values()) <= set(ATTRIBUTES)
    tags = {code: name if avists else f"{name} ({code})" for code, name in file.names.items()}
    codes = pair_by_name([clip.sequence for clip in clips], file.codes)
    named = [clip for clip in clips if clip.sequence in codes]
    with workspace.catalogue.transaction():
        for clip in named:
            given = [tags[code] for code in codes[clip.sequence]]
            workspace.update_clip(clip.id, tags=tuple(dict.fromkeys([*workspace.clip(clip.id).tags, *given])))
    return len(named)


def import_sot_results(
    workspace: Workspace, folder: Path, name: str = "", progress: Progress = silent, permit: Permit = Path
) -> list[Run]:
    """One tracker's folder, or a folder of them. Nothing is stored unless every file can be read.

    A tracker's results take the place of those that were imported under its name before.
    """
    clips = {clip.id: clip for clip in workspace.clips()}
    truths = workspace.runs(origins=[Origin.TARGET])
    if not truths:
        raise TouchlineError("Add the dataset before its results: they are paired with its sequences by name.")
    trackers = find_results(folder, [clips[truth.clip].sequence for truth in truths])
    read = []
    for done, truth in enumerate(truths):
        progress(0.3 * done / len(truths), "Reading")
        target, sequence = (
            true_target(workspace, truth, TARGET_TRACK, truth.start, truth.stop),
            clips[truth.clip].sequence,
        )
        for tracker, repeats in trackers.items():
            title = (name if len(trackers) == 1 else f"{name} {tracker}".strip()) or tracker
            files = [permit(repeat[sequence]) for repeat in repeats if sequence in repeat]
            read += [
                (truth, title, n, read_sequence_result(file, target)[: len(target)]) for n, file in enumerate(files)
            ]
    imported = {(truth.clip, title) for truth, title, _, _ in read}
    earlier = [
        r for r in workspace.runs(origins=[Origin.FOLLOWED]) if (r.clip, r.name) in imported and "rows" in r.settings
    ]
    runs: list[Run] = []
    for truth, title, repeat, boxes in read:
        progress(0.3 + 0.7 * len(runs) / len(read), title)
        settings = {"track": TARGET_TRACK, "repeat": repeat, "rows": len(boxes)}
        run = Run(
            clip=truth.clip, origin=Origin.FOLLOWED, name=title, start=truth.start, stop=truth.stop, settings=settings
        )
        runs.append(workspace.add_run(run, followed_tracks(boxes, truth.start)))
        run_summary(workspace, run, truth)
    for run in earlier:
        workspace.delete_run(run.id)
    return runs
