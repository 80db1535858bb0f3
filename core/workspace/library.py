"""Bringing clips into the workspace. Users' files are read where they lie, and never changed."""

from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.formats.frame_rate import NoFrameRateError
from touchline.core.formats.layouts import Sequence, find_picked, find_sequences, loose_tables
from touchline.core.formats.paths import Permit
from touchline.core.formats.result_sets import listed
from touchline.core.formats.sot_datasets import is_sot_dataset
from touchline.core.metrics.mot.files import Notes
from touchline.core.workspace.adding import Addition, Hints, apply_hints
from touchline.core.workspace.failures import explain
from touchline.core.workspace.sot_library import add_sot_dataset
from touchline.core.workspace.store import Workspace

_LOOSE_TABLES = "Attach labels under Edit in the Library, and add results with --results."


@dataclass
class Added:
    clips: list[Clip] = field(default_factory=list)
    known: list[Clip] = field(default_factory=list)
    """Already in the library. `notes` say what changed in them."""
    problems: list[str] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    without_rate: list[NoFrameRateError] = field(default_factory=list)
    """The problems that giving a frame rate would end."""

    def summary(self) -> str:
        new = f"Added {len(self.clips)} clip{'s' * (len(self.clips) != 1)}." if self.clips else ""
        return f"{new} {len(self.known)} already in the library.".strip() if self.known else new


def add_path(
    workspace: Workspace,
    path: Path,
    hints: Hints | None = None,
    progress: Progress = silent,
    permit: Permit = Path,
    loose_files: bool = False,
) -> Added:
    """Add a video, frames, tracking data or a whole dataset. A sequence that fails is named, and the rest load.

    A sequence that is in the library already takes its changed labels, and the hints. `loose_files` says that the
    folder holds files which the user picked one by one, so none is passed over.
    """
    hints = hints or Hints()
    if not loose_files and is_sot_dataset(permit(path)):
        return _add_single_object_dataset(workspace, path, hints, progress, permit)
    sequences = find_picked(path) if loose_files else find_sequences(permit(path))
    added = Added()
    # Beside footage, a table may be labels or results.
    tables = loose_tables(path) if any(sequence.footage for sequence in sequences) and not loose_files else []
    read = {file.name for sequence in sequences for file in sequence.track_files()} if tables else set()
    if passed_over := [file.name for file in tables if file.name not in read]:
        added.notes.add(path.absolute().name, f"Left out {listed(passed_over, 3)}. {_LOOSE_TABLES}")
    for done, sequence in enumerate(sequences):
        progress(done / len(sequences), sequence.name)
        try:
            for file in sequence.files():
                permit(file)
            # Of two who add the same sequence at once, the second must find the first one's clip.
            with FileLock(workspace.root / "locks" / "add-sequence.lock"):
                _add_sequence(workspace, sequence, hints, added)
        except (TouchlineError, PermissionError) as error:
            if len(sequences) == 1 and not (added.clips or added.known):
                raise
            added.problems.append(explain(error) or str(error))
            if isinstance(error, NoFrameRateError):
                added.without_rate.append(error)
    return added


def _add_sequence(workspace: Workspace, sequence: Sequence, hints: Hints, added: Added) -> None:
    addition = Addition(workspace, sequence, hints)
    known = addition.known_clip()
    # A download may hold one sequence in two layouts. The first one's labels stand.
    if known and known.id in {clip.id for clip in added.clips + added.known} and workspace.truth(known.id):
        return
    clip = known or addition.create()
    listing = added.known if known else added.clips
    listing.append(clip)
    try:
        addition.update(clip)
    except InputError:
        addition.notes.append("It keeps the ground truth that it had." if known and workspace.truth(clip.id) else None)
        raise
    finally:
        listing[-1] = workspace.clip(clip.id)
        added.notes.add(clip.name, *(addition.changes if known else []), *addition.notes)
    if known:
        return
    if any(other.name == clip.name and other.id != clip.id for other in workspace.clips()):
        added.notes.add(clip.name, "Another clip has this name and other content, so this is a new one.")
    if sequence.labels_expected and not (sequence.footage and sequence.labels):
        lacking = "ground truth" if sequence.footage else "video"
        added.problems.append(f"{sequence.name} has no {lacking}, and was added without it.")
    elif not sequence.footage and clip.width:
        added.notes.add(clip.name, "There is no video, so only the boxes were added.")


def _add_single_object_dataset(
    workspace: Workspace, path: Path, hints: Hints, progress: Progress, permit: Permit
) -> Added:
    before, added = {clip.id for clip in workspace.clips()}, Added()
    for clip in add_sot_dataset(workspace, path, progress, permit, tell=added.problems.append):
        changes = apply_hints(workspace, clip, hints)
        if clip.id in before:
            added.known.append(workspace.clip(clip.id))
            added.notes.add(clip.name, *changes)
        else:
            added.clips.append(workspace.clip(clip.id))
    return added
