"""Carrying a user's mends over to a new run of the clip, and saying which could not be."""

from functools import cache

from touchline.core.domain.clip import Origin, Run, clock
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.corrections import Edit, Mender
from touchline.core.workspace.edits import EDITS, History, Step, history, mended_tracks
from touchline.core.workspace.store import Workspace

_NAMED = 5


def earlier_edits(workspace: Workspace, run: Run) -> dict[Edit, Run]:
    """The mends on the clip's other runs, each with the latest run that has it. One that was undone there is gone."""
    found: dict[Edit, Run] = {}
    for other in reversed(workspace.runs(run.clip, [Origin.TRACKED, Origin.IMPORTED])):
        if other.id != run.id and not other.condition:
            past = history(workspace, other)
            inherited = set(past.inherited)
            found = {edit: source for edit, source in found.items() if edit not in inherited}
            found |= dict.fromkeys([*past.edits, *past.unplaced], other)
    return found


def carry_by_default(workspace: Workspace, run: Run, tracks: Tracks) -> None:
    """For a run that is about to be stored. Beside ground truth, one tracker's mends would flatter another."""
    edits = {} if run.condition else earlier_edits(workspace, run)
    if workspace.truth(run.clip):
        edits = {edit: source for edit, source in edits.items() if source.entry == run.entry}
    if edits:
        step = _placed(workspace, run, tracks, edits)
        workspace.documents.put(run.id, EDITS, History(done=(step,), inherited=tuple(edits)))


def waiting_edits(workspace: Workspace, run: Run) -> dict[Edit, Run]:
    """Those of `earlier_edits` that this run has not been offered."""
    past = history(workspace, run)
    offered = {*past.inherited, *past.edits}
    return {edit: source for edit, source in earlier_edits(workspace, run).items() if edit not in offered}


def carry_edits(workspace: Workspace, run: Run) -> None:
    """Apply the `waiting_edits`, as one step."""
    if not (edits := waiting_edits(workspace, run)):
        return
    step = _placed(workspace, run, mended_tracks(workspace, run), edits)

    def carried(old: History) -> History:
        return History(done=(*old.done, step), inherited=(*old.inherited, *edits))

    workspace.documents.update(run.id, EDITS, History, carried)


def carry_note(workspace: Workspace, run: Run) -> str | None:
    """What became of the mends of the clip's other runs, if they have any."""
    if run.origin not in (Origin.TRACKED, Origin.IMPORTED) or run.condition:
        return None
    past, fps = history(workspace, run), workspace.clip(run.clip).fps
    sentences = []
    if carried := len(set(past.inherited) & set(past.edits)):
        sentences.append(f"Mends carried over from earlier runs: {carried:,}.")
    if past.unplaced:
        named = [f"“{edit.description}” at {clock(edit.frame / fps)}" for edit in past.unplaced[:_NAMED]]
        more = f", and {len(past.unplaced) - _NAMED:,} more" if len(past.unplaced) > _NAMED else ""
        sentences.append(f"Not carried, since they do not fit these tracks: {', '.join(named)}{more}.")
    if waiting := len(waiting_edits(workspace, run)):
        sentences.append(
            f"Mends on other runs only: {waiting:,}. To carry them over, switch on Mend on the Watch page."
        )
    return " ".join(sentences) or None


def _placed(workspace: Workspace, run: Run, tracks: Tracks, edits: dict[Edit, Run]) -> Step:
    fps = workspace.clip(run.clip).fps

    @cache
    def as_mended(source_id: str) -> Mender:
        return Mender(mended_tracks(workspace, workspace.run(source_id)), fps)

    mender, placed, unplaced = Mender(tracks, fps), [], []
    for edit, source in edits.items():
        if not mender.would_lose_someone(edit, as_mended(source.id)) and mender.apply(edit):
            placed.append(edit)
        else:
            unplaced.append(edit)
    return Step(edits=tuple(placed), unplaced=tuple(unplaced))
