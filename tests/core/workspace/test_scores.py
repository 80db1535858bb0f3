import polars as pl
import pytest
from builders import walking_boxes

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.atomic import remove
from touchline.core.metrics.mot import Tally, score_tracks
from touchline.core.simulation.faults import with_faults
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking.corrections import Mender
from touchline.core.workspace import leaderboard
from touchline.core.workspace.coverage import paired, shortfall
from touchline.core.workspace.edits import Step, add_step
from touchline.core.workspace.scores import score_run


def labelled_clip(workspace, truth, size=(320, 180), **details):
    clip = Clip(name="Clip", width=size[0], height=size[1], fps=25, frame_count=truth.frame_count, **details)
    workspace.add_clip(clip)
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), truth)
    return clip


def add_run(workspace, clip, tracks, name="Tracker", **details):
    return workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name=name, **details), tracks)


def test_every_breakdown_adds_up_and_its_cells_list_their_errors(workspace):
    clips = []
    for sport, view, tags in ((Sport.SOCCER, View.BROADCAST, ("Fog",)), (Sport.BASKETBALL, View.SIDE, ())):
        film = simulate_film(sport, view, 8)
        clips.append(
            labelled_clip(workspace, film.truth, film.camera.size, pitch=film.match.pitch, view=view, tags=tags)
        )
        add_run(workspace, clips[-1], with_faults(film.truth, mean_life=60))
    [entry] = leaderboard.entries(workspace, clips)
    errors, total = leaderboard.errors_of(entry.scores), entry.tally.summary()
    assert min(total["IDSW"], total["FN"], total["FP"]) > 20
    assert leaderboard.worst_moments(errors).filter(outcome="switch").height == total["IDSW"]

    for by in [*leaderboard.BREAKDOWNS, *leaderboard.tag_breakdowns(entry.scores)]:
        cells = leaderboard.breakdown(entry.scores, by)
        together = Tally.combined(cell.tally for cell in cells).summary()
        for name in ("HOTA", "AssA", "MOTA", "IDF1", "IDSW", "FN", "FP", "GT_Dets"):
            assert together[name] == pytest.approx(total[name]), (by, name)
        for cell in cells:
            moments = leaderboard.worst_moments(leaderboard.in_cell(errors, entry.scores, by, cell.key))
            listed = [moments.filter(outcome=outcome)["boxes"].sum() for outcome in ("switch", "miss", "false")]
            assert listed == [cell.tally.summary()[name] for name in ("IDSW", "FN", "FP")], (by, cell.label)


def test_errors_fixed_less_those_introduced_are_the_change_in_each_count(workspace):
    truth = walking_boxes(400)
    clip = labelled_clip(workspace, truth)
    old, new = (score_run(workspace, add_run(workspace, clip, with_faults(truth, seed, 30))) for seed in (1, 2))
    fixed, introduced = leaderboard.only_in([old], [new]), leaderboard.only_in([new], [old])
    for name, outcome in {"IDSW": "switch", "FN": "miss", "FP": "false"}.items():
        change = introduced.filter(outcome=outcome).height - fixed.filter(outcome=outcome).height
        assert change == new.summary[name] - old.summary[name]
    assert 0 < fixed.filter(outcome="switch").height < old.summary["IDSW"]


def test_a_cell_scores_as_its_boxes_would_alone(workspace):
    truth = walking_boxes().with_columns(team=pl.col("track") % 2)
    prediction = with_faults(truth, mean_life=15)
    score = score_run(workspace, add_run(workspace, labelled_clip(workspace, truth), prediction))
    alone = score_tracks(truth.where(pl.col("team") == 1), prediction.where(pl.col("team") == 1))
    assert leaderboard.breakdown([score], "team")[1].tally.summary() == pytest.approx(alone.summary)


def test_a_run_over_part_of_a_clip_is_scored_on_that_part(workspace):
    clip = labelled_clip(workspace, walking_boxes())
    score = score_run(workspace, add_run(workspace, clip, walking_boxes().between(10, 30), start=10, stop=30))
    assert (score.summary["HOTA"], score.summary["GT_Dets"]) == (100, 60)
    assert "0:00.4 to 0:01.2" in score.notes[0]


def test_an_entry_keeps_degraded_runs_apart_and_names_what_it_lacks(workspace):
    truth = walking_boxes()
    clips = [labelled_clip(workspace, truth) for _ in range(2)]
    add_run(workspace, clips[0], truth, "Half")
    add_run(workspace, clips[0], truth.between(0, 5), "Half", condition="fog 0.5")
    add_run(workspace, clips[0], truth.between(0, 1), "Half", stop=5)
    for clip in clips:
        add_run(workspace, clip, truth.between(0, 20), "Whole")
    whole, half = leaderboard.ranked(leaderboard.entries(workspace, clips))
    assert (whole.name, half.tally.summary()["HOTA"], half.lacking(clips)) == ("Whole", 100, clips[1:])
    assert [cell.label for cell in leaderboard.breakdown(half.degraded, "condition")] == ["fog 0.5"]


def test_only_entries_on_the_same_frames_are_ranked_together(workspace):
    truth = walking_boxes()
    clip = labelled_clip(workspace, truth)
    add_run(workspace, clip, truth.between(0, 5), "Brief", stop=5)
    add_run(workspace, clip, truth.between(5, 10), "Later", start=5, stop=10)
    add_run(workspace, clip, walking_boxes(players=1), "Poor")
    add_run(workspace, clip, walking_boxes(players=2), "Fair")
    rankings = leaderboard.rankings(leaderboard.entries(workspace, [clip]))
    assert [[entry.name for entry in ranking] for ranking in rankings] == [["Fair", "Poor"], ["Brief"], ["Later"]]
    assert [shortfall(ranking[0].scores, [clip]) for ranking in rankings[:2]] == ["", "only 5 of 40 frames"]


def test_two_runs_are_compared_on_the_frames_in_common(workspace):
    truth = walking_boxes()
    clip = labelled_clip(workspace, truth)
    early = score_run(workspace, add_run(workspace, clip, walking_boxes(players=2).between(0, 25), "Early", stop=25))
    late = score_run(workspace, add_run(workspace, clip, truth.between(15, 40), "Late", start=15))
    own, others = paired([early], [late])
    assert [(score.summary["GT_Dets"], score.summary["FN"]) for score in own + others] == [(30, 10), (30, 0)]
    assert leaderboard.only_in(own, others)["frame"].to_list() == list(range(15, 25))
    assert score_run(workspace, early.run).summary["FN"] == 25


def test_entries_go_by_their_ids_and_the_longest_run_counts_unless_another_is_asked_for(workspace):
    truth = walking_boxes()
    clip = labelled_clip(workspace, truth)
    longer = add_run(workspace, clip, truth.between(0, 30), "best", entry="first", stop=30)
    shorter = add_run(workspace, clip, truth.between(0, 5), "best", entry="first", stop=5)
    # As two models of one file name were stored by earlier versions.
    workspace.update_run(add_run(workspace, clip, truth, "other", entry="second").id, name="best")
    first, second = leaderboard.entries(workspace, [clip])
    assert (first.name, second.name, first.scores[0].run, first.stand_in) == ("best", "best (2)", longer, None)
    assert leaderboard.entries(workspace, [clip], asked=[shorter.id])[0].scores[0].run == shorter


def test_simulated_and_real_clips_are_never_scored_together(workspace):
    clips = [labelled_clip(workspace, walking_boxes(), simulated=simulated) for simulated in (True, False)]
    with pytest.raises(TouchlineError, match="never scored together"):
        leaderboard.entries(workspace, clips)


def test_a_score_follows_new_ground_truth_and_outlives_a_cleared_cache(workspace):
    clip = labelled_clip(workspace, walking_boxes())
    run = add_run(workspace, clip, walking_boxes(players=2))
    score = score_run(workspace, run)
    remove(workspace.cache(run.id))
    assert score.summary["FN"] == score.errors().height == 40
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), walking_boxes(players=2))
    assert score_run(workspace, run).summary["FN"] == 0


def test_a_score_follows_a_correction(workspace):
    truth = walking_boxes()
    broken = truth.with_columns(track=pl.col("track") + 10 * ((pl.col("track") == 1) & (pl.col("frame") >= 20)))
    run = add_run(workspace, labelled_clip(workspace, truth), broken)
    assert score_run(workspace, run).summary["IDSW"] == 1
    add_step(workspace, run, Step(edits=[Mender(broken, 25).merge(1, 11, 20)]))
    assert score_run(workspace, run).summary["IDSW"] == 0
    assert leaderboard.entries(workspace, workspace.clips())[0].is_mended


def test_a_run_without_boxes_says_why_it_has_no_score(workspace):
    run = add_run(workspace, labelled_clip(workspace, walking_boxes()), walking_boxes().with_columns(left=None))
    with pytest.raises(TouchlineError, match="no boxes"):
        score_run(workspace, run)
