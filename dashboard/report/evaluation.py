"""The evaluation report, for a researcher."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import BOX
from touchline.core.metrics.mot import Matching, Outcome
from touchline.core.metrics.mot.attributes import ATTRIBUTES
from touchline.core.metrics.mot.glossary import MATCHING, MEANINGS
from touchline.core.workspace import leaderboard
from touchline.core.workspace.coverage import frames_in, shortfall
from touchline.core.workspace.scores import RunScore
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.report.document import making, render, still
from touchline.dashboard.wording import OUTCOME_NAMES

_COLUMNS = {
    **{name: name for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1")},
    "IDSW": "ID switches",
    "FN": "Misses",
    "FP": "False boxes",
    "GT_Dets": "True boxes",
}
_STILLS = 6
_ERRORS = (Outcome.SWITCH, Outcome.MISS, Outcome.FALSE)


def evaluation_report(
    workspace: Workspace, clips: Sequence[Clip], matching: Matching, address: str | None = None
) -> str:
    found = leaderboard.entries(workspace, clips, matching)
    rankings = leaderboard.rankings(found)
    entries = [entry for ranking in rankings for entry in ranking]
    problems = [
        f"{entry.name} on {score.clip.name}: {score.stored.problem}"
        for entry in found
        for score in entry.runs
        if score.stored.problem
    ]
    if not entries:
        raise TouchlineError(
            " ".join(["There is nothing to evaluate: no clip has both ground truth and a run.", *problems])
        )
    advice = {
        score.clip.name: score.stored.centre_advice or score.stored.misfit
        for entry in entries
        for score in entry.scores
    }
    return render(
        "evaluation.html",
        address,
        title=clips[0].title if len(clips) == 1 else f"Tracking on {len(clips)} clips",
        simulated=clips[0].simulated,
        clips=clips,
        matching=matching,
        columns=_COLUMNS,
        meanings=MEANINGS,
        about_matching=MATCHING,
        rules={attribute.label: attribute.rule for attribute in ATTRIBUTES.values()},
        thin=leaderboard.THIN_CELL,
        warnings=[*problems, *(f"{name}: {words}" for name, words in advice.items() if words)],
        frames=sum(clip.frame_count for clip in clips),
        rankings=[[_entry(workspace, entry, clips) for entry in ranking] for ranking in rankings],
    )


def _entry(workspace: Workspace, entry: leaderboard.Entry, clips: Sequence[Clip]) -> dict[str, Any]:
    scores = {score.run.id: score for score in entry.scores}
    breakdowns = {title: leaderboard.breakdown(entry.scores, by) for by, title in leaderboard.BREAKDOWNS.items()}
    worst = leaderboard.worst_moments(leaderboard.errors_of(entry.scores))
    by_outcome = [worst.filter(pl.col("outcome") == outcome.value).head(_STILLS).to_dicts() for outcome in _ERRORS]
    in_turn = [error for errors in zip_longest(*by_outcome) for error in errors if error]
    return {
        "name": entry.name,
        "summary": entry.tally.summary(),
        "clips": len(scores),
        "is_mended": entry.is_mended,
        "frames": frames_in(entry.scores),
        "shortfall": shortfall(entry.scores, clips),
        "parts": [(score.clip, score.frames) for score in entry.scores if score.is_partial],
        "lacking": [clip.name for clip in entry.lacking(clips)],
        "breakdowns": {title: cells for title, cells in breakdowns.items() if len(cells) > 1},
        "failures": [_failure(workspace, scores[error["run"]], error) for error in in_turn[:_STILLS]],
        "runs": [
            (score.clip.title, making(workspace, score.run), [*score.truth.notes, *score.notes])
            for score in entry.scores
        ],
    }


def _failure(workspace: Workspace, score: RunScore, error: dict[str, Any]) -> dict[str, Any]:
    outcome, frame, clip = Outcome(error["outcome"]), error["frame"], score.clip
    truth, predicted = (load_tracks(workspace, run).between(frame, frame + 1) for run in (score.truth, score.run))
    culprit = {Outcome.SWITCH: error["partner"], Outcome.FALSE: error["track"]}.get(outcome)
    is_culprit, is_missed = (
        pl.col("track").eq_missing(culprit),
        (pl.col("track") == error["track"]) & (outcome is Outcome.MISS),
    )
    colour = palette.OUTCOMES[outcome]
    boxes = {
        (palette.TRUTH, True): truth.where(~is_missed),
        (palette.NO_TEAM, False): predicted.where(~is_culprit),
        (colour, True): truth.where(is_missed),
        (colour, False): predicted.where(is_culprit),
    }
    switch = f"{error['before_id']} became {error['partner']}. {error['cause']}"
    return {
        "title": OUTCOME_NAMES[outcome],
        "colour": colour,
        "detail": switch if outcome is Outcome.SWITCH else f"For {(error['stop'] - frame) / clip.fps:.1f} s",
        "clip": clip,
        "moment": Moment(clip=clip.id, run=score.run.id, frame=frame, track=culprit),
        "still": still(workspace, clip, frame, np.array([error[name] for name in BOX]), boxes),
    }
