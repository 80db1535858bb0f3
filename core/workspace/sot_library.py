"""Single-object datasets, their attribute files and trackers' results, brought into the workspace."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.names import free_name
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.target import TARGET_TRACK, followed_tracks
from touchline.core.domain.visibility import ATTRIBUTES
from touchline.core.following.result_gaps import folder_of, missing_results, unused_results, wrong_length
from touchline.core.formats.paths import Permit
from touchline.core.formats.result_sets import listed
from touchline.core.formats.sot_attributes import read_attributes
from touchline.core.formats.sot_datasets import SotSequence, read_sot_dataset
from touchline.core.formats.sot_results import find_results, pair_by_name, read_sequence_result
from touchline.core.workspace.entries import entry_runs, import_entry, replace_earlier
from touchline.core.workspace.inputs import record_inputs
from touchline.core.workspace.sot_scores import run_summary, true_target
from touchline.core.workspace.sot_sequences import (
    Known,
    add_frames,
    add_sequence,
    correct_labels,
    find_known,
    has_other_labels,
)
from touchline.core.workspace.store import Workspace

Tell = Callable[[str], None]
"""Takes a sentence that the user should read."""


class _FileTags(BaseModel):
    """The tags that a clip got from an attribute file, so that a corrected file can take them back."""

    tags: list[str] = []


def _unheard(sentence: str) -> None:
    pass


def add_sot_dataset(
    workspace: Workspace, path: Path, progress: Progress = silent, permit: Permit = Path, tell: Tell = _unheard
) -> list[Clip]:
    """Every sequence's clip, those that were already there included. Attribute files in the folder are read too."""
    dataset = read_sot_dataset(path, permit)
    # OTB's folder of sequences is often just called that.
    title = (dataset.root.parent if dataset.root.name in ("sequences", "data") else dataset.root).name
    clips, corrected, set_apart = [], [], []
    with FileLock(workspace.root / "locks" / "single-object-datasets.lock"):
        namesakes = defaultdict(list)
        for clip, truth in _known(workspace):
            namesakes[clip.sequence].append((clip, truth))
        other_title = free_name(title, (clip.dataset for clip in workspace.clips()))
        for done, sequence in enumerate(dataset.sequences):
            progress(done / len(dataset.sequences), sequence.name)
            if sequence.frames:
                for opened in [sequence.frames, *filter(Path.is_symlink, sequence.frames.iterdir())]:
                    permit(opened)
            if known := find_known(sequence, title, namesakes[sequence.name]):
                if other_labels := has_other_labels(workspace, sequence, known[1]):
                    corrected.append(sequence.name)
                clip = _brought_up_to_date(workspace, sequence, title, known, other_labels)
            elif any(clip.dataset == title for clip, _ in namesakes[sequence.name]):
                clip = add_sequence(workspace, sequence, other_title)
                set_apart.append(sequence.name)
            else:
                clip = add_sequence(workspace, sequence, title)
            record_inputs(workspace, clip.id, sequence.files)
            clips.append(clip)
        _keep_together(workspace, [clip for clip in clips if clip.sequence not in set_apart], title, tell)
    if corrected:
        tell(f"Took the changed labels of {listed(corrected)}. The earlier ones are in the trash.")
    if set_apart:
        tell(f"{title} has other footage under the same names, so {listed(set_apart)} went into {other_title}.")
    for file in sorted([*dataset.root.glob("*attributes.json"), *dataset.root.glob("*scenarios.json")]):
        _tag(workspace, clips, permit(file))
    return [workspace.clip(clip.id) for clip in clips]


def _keep_together(workspace: Workspace, clips: list[Clip], title: str, tell: Tell) -> None:
    """Scores are by dataset. So one that lies wholly within these sequences joins them, and a shared part is named."""
    if len(datasets := {clip.dataset for clip in clips}) == 1:
        return
    added = {clip.id for clip in clips}
    wider = {clip.dataset for clip, _ in _known(workspace) if clip.id not in added}
    for dataset in sorted(datasets - {title}):
        members = [clip for clip in clips if clip.dataset == dataset]
        names = listed([clip.name for clip in members])
        if dataset in wider:
            tell(f"{dataset} already has {names}, so they are scored there and not with {title}.")
        else:
            for clip in members:
                workspace.update_clip(clip.id, dataset=title)
            tell(f"Moved {names} from the dataset {dataset} to {title}.")


def _known(workspace: Workspace) -> list[Known]:
    clips = {clip.id: clip for clip in workspace.clips()}
    return [(clips[truth.clip], truth) for truth in workspace.runs(origins=[Origin.TARGET]) if truth.clip in clips]


def _brought_up_to_date(
    workspace: Workspace, sequence: SotSequence, dataset: str, known: Known, other_labels: bool
) -> Clip:
    clip = known[0]
    if sequence.frames and not clip.source:
        return add_frames(workspace, sequence, dataset, known)
    if sequence.frames and clip.source and not clip.source.exists():
        workspace.update_clip(clip.id, source=sequence.frames.resolve())
    if other_labels:
        correct_labels(workspace, sequence, dataset, known)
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
    document = f"file-tags/{digest(sorted(file.names))}"
    with workspace.catalogue.transaction():
        for clip in named:
            given = [tags[code] for code in codes[clip.sequence]]
            withdrawn = set(workspace.documents.get(clip.id, document, _FileTags).tags) - set(given)
            kept = [tag for tag in workspace.clip(clip.id).tags if tag not in withdrawn]
            workspace.update_clip(clip.id, tags=tuple(dict.fromkeys([*kept, *given])))
            workspace.documents.put(clip.id, document, _FileTags(tags=given))
            record_inputs(workspace, clip.id, [path])
    return len(named)


def import_sot_results(
    workspace: Workspace,
    path: Path,
    name: str = "",
    progress: Progress = silent,
    permit: Permit = Path,
    tell: Tell = _unheard,
) -> list[Run]:
    """One result file, one tracker's folder, or a folder of those. Nothing is stored unless every file can be read.

    Results from the same folder as before send the earlier ones to the trash. Any others stand beside them.
    """
    if not (known := _known(workspace)):
        raise TouchlineError("Add the dataset before its results: they are paired with its sequences by name.")
    trackers = find_results(path, [clip.sequence for clip, _ in known])
    read = defaultdict(list)
    for done, (clip, truth) in enumerate(known):
        progress(0.3 * done / len(known), "Reading")
        target = true_target(workspace, truth, TARGET_TRACK, truth.start, truth.stop)
        for tracker, repeats in trackers.items():
            for repeat, file in enumerate(files[clip.sequence] for files in repeats if clip.sequence in files):
                boxes = read_sequence_result(permit(file), target)
                notes = wrong_length(file, len(boxes), len(target))
                read[tracker].append((truth, repeat, file, boxes[: len(target)], notes))
    runs: list[Run] = []
    for tracker, results in read.items():
        title = (name if len(trackers) == 1 else f"{name} {tracker}".strip()) or tracker
        repeats, clips = trackers[tracker], {truth.clip for truth, *_ in results}
        entry = import_entry(workspace, title, folder_of(repeats[0]), clips, typed=bool(name))
        for truth, repeat, file, boxes, notes in results:
            progress(0.3 + 0.7 * len(runs) / sum(map(len, read.values())), title)
            run = Run(
                clip=truth.clip,
                origin=Origin.FOLLOWED,
                name=title,
                entry=entry,
                start=truth.start,
                stop=truth.stop,
                settings={"track": TARGET_TRACK, "repeat": repeat, "rows": len(boxes)},
                notes=tuple(notes),
            )
            with workspace.catalogue.transaction():
                runs.append(workspace.add_run(run, followed_tracks(boxes, truth.start)))
                record_inputs(workspace, run.id, [file])
            run_summary(workspace, run, truth)
        remarks = missing_results(repeats, _expected(known, clips, {run.clip for run in entry_runs(workspace, entry)}))
        remarks += unused_results(repeats) if path.is_dir() else []
        for remark in [*remarks, *(note for *_, notes in results for note in notes)]:
            tell(f"{runs[-1].name}: {remark}")
    if replaced := replace_earlier(workspace, runs):
        tell(f"Moved {replaced.deletion.title} to the trash.")
    return runs


def _expected(known: list[Known], imported: set[str], with_results: set[str]) -> list[str]:
    """The sequences of the datasets that some clips were `imported` for, but for those that had results before."""
    datasets = {clip.dataset for clip, _ in known if clip.id in imported}
    earlier = with_results - imported
    return sorted(clip.sequence for clip, _ in known if clip.dataset in datasets and clip.id not in earlier)
