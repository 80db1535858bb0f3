"""A few numbers about a run, each with the moment behind it."""

from dataclasses import dataclass, replace

from touchline.core.domain.clip import Moment, Run, clock
from touchline.core.metrics.mot.match import Outcome
from touchline.core.workspace.leaderboard import worst_moments
from touchline.core.workspace.match import KMH, spell
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.store import Workspace


@dataclass(frozen=True)
class Highlight:
    figure: str
    meaning: str
    moment: Moment
    """Its run is the ground truth where the tracker has nothing to show, as on a miss."""


def highlights(workspace: Workspace, run: Run) -> list[Highlight]:
    """For a short clip that has ground truth and a calibration: the top speed, and the worst error of each kind.

    The figures of a run over a part of the clip say which part.
    """
    clip, score = workspace.clip(run.clip), score_run(workspace, run)
    found = []
    if not clip.fps_assumed:
        for fastest in spell(workspace, run).statistics.drop_nulls("top_speed").top_k(1, by="top_speed").to_dicts():
            moment = Moment(clip=clip.id, run=run.id, frame=fastest["top_speed_frame"], track=fastest["track"])
            found.append(Highlight(f"{fastest['top_speed'] * KMH:.0f} km/h", "top speed", moment))
    episodes = worst_moments(score.errors())
    for worst in (switches := episodes.filter(outcome=Outcome.SWITCH.value)).head(1).to_dicts():
        moment = Moment(clip=clip.id, run=run.id, frame=worst["frame"], track=worst["partner"])
        found.append(Highlight(str(len(switches)), "ID switch" + "es" * (len(switches) > 1), moment))
    for worst in episodes.filter(outcome=Outcome.MISS.value).head(1).to_dicts():
        moment = Moment(clip=clip.id, run=score.truth.id, frame=worst["frame"], track=worst["track"])
        found.append(Highlight(f"{worst['boxes'] / clip.fps:.2g} s", "longest miss", moment))
    start, stop = (clock(frame / clip.fps) for frame in score.frames)
    within = f" in {start} to {stop}" if score.is_partial else ""
    return [replace(each, meaning=each.meaning + within) for each in found]
