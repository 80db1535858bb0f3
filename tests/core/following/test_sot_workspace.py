import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from touchline.core.domain.clip import Origin, Run
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.metrics.sot import Curves
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import sot_scores
from touchline.core.workspace.following import FollowSettings, Start, checked_model, follow_targets, submit_following
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.sot_library import add_sot_dataset, attach_attributes, import_sot_results
from touchline.core.workspace.sot_scores import benchmark, run_summary, trials
from touchline.core.workspace.storage import clear_caches
from touchline.core.workspace.stress import Sweep, run_sweep, sweep_cases, sweep_deletion, sweep_table, sweeps
from touchline.core.workspace.worker import drain


def results(tmp_path, tracker, boxes):
    (tmp_path / tracker).mkdir(exist_ok=True)
    np.savetxt(tmp_path / tracker / "Walk.txt", boxes, delimiter="\t")
    return tmp_path / tracker


def scored(workspace, *trackers):
    return benchmark(workspace, trials(workspace)["otb"], trackers)


def test_imported_results_score_as_their_files_do(workspace, cli, tmp_path, otb_sequence):
    folder, boxes = otb_sequence
    (clip,) = add_sot_dataset(workspace, folder.parent)
    assert add_sot_dataset(workspace, folder) == [clip] and workspace.truth(clip.id) is None
    import_sot_results(workspace, results(tmp_path, "Old", boxes))
    short = boxes[:9] + 3
    short[4] = 0
    import_sot_results(workspace, results(tmp_path, "Old", short))
    assert len(workspace.runs(clip.id, [Origin.FOLLOWED])) == 1
    from_files = json.loads(cli("score", "sot", folder.parent, tmp_path / "Old", "--json").out)["combined"]
    assert scored(workspace, "Old").overall()["Old"].scores() == pytest.approx(from_files)


def test_a_sequence_added_alone_joins_its_dataset_and_one_that_two_share_is_named(workspace, tmp_path):
    def add(dataset, *names):
        for name in names:
            (tmp_path / dataset / name).mkdir(parents=True)
            (tmp_path / dataset / name / "groundtruth_rect.txt").write_text("4,4,9,9\n5,4,9,9\n")
        said = []
        clips = add_sot_dataset(workspace, tmp_path / dataset, tell=said.append)
        return [clip.dataset for clip in clips], said

    add("one", "Ski")
    assert add("all", "Ski", "Walk") == (["all", "all"], ["Moved Ski from the dataset one to all."])
    datasets, [said] = add("other", "Run", "Ski")
    assert datasets == ["other", "all"] and "all already has Ski" in said


def test_frames_that_come_later_keep_the_tags_and_results(workspace, tmp_path, otb_sequence):
    folder, boxes = otb_sequence
    shutil.move(folder / "img", tmp_path / "img")
    assert add_sot_dataset(workspace, folder.parent)[0].source is None
    import_sot_results(workspace, results(tmp_path, "Perfect", boxes))
    (labels := tmp_path / "labels.json").write_text(
        '{"att_name_long": ["Fog"], "att_name_short": ["FO"], "Walk": ["FO"]}'
    )
    attach_attributes(workspace, labels)
    shutil.move(tmp_path / "img", folder / "img")
    assert add_sot_dataset(workspace, folder.parent)[0].source and len(workspace.clips()) == 1
    scores = scored(workspace, "Perfect")
    assert (list(scores.attributes.values()), list(scores.scenarios.values())) == ([["Weather Conditions"]], [["Fog"]])


def test_a_bad_result_file_stores_nothing(workspace, tmp_path, otb_sequence):
    add_sot_dataset(workspace, otb_sequence[0])
    (tmp_path / "all").mkdir()
    results(tmp_path / "all", "Good", otb_sequence[1])
    results(tmp_path / "all", "Negative", -otb_sequence[1])
    with pytest.raises(InputError, match="line 1: the width or height is negative"):
        import_sot_results(workspace, tmp_path / "all")
    assert not workspace.runs(origins=[Origin.FOLLOWED])


def test_only_a_run_from_the_true_box_joins_the_benchmark(workspace, otb_sequence):
    (clip,) = add_sot_dataset(workspace, otb_sequence[0].parent)
    drawn = submit_following(workspace, clip, Start(box=(50, 62, 25, 36)), FollowSettings(start=3))
    drain(workspace)
    assert workspace.run(drawn.id).settings["track"] == 1 and not trials(workspace)
    submit_following(workspace, clip, Start(track=1), FollowSettings())
    drain(workspace)
    assert scored(workspace, "Fast").overall()["Fast"].scores()["OP75"] == 100
    with pytest.raises(TouchlineError, match="does not show target 7"):
        submit_following(workspace, clip, Start(track=7), FollowSettings())


def test_a_short_follow_and_a_stress_test_stay_out_of_the_datasets_benchmark(workspace, otb_sequence):
    (clip,) = add_sot_dataset(workspace, otb_sequence[0].parent)
    follow_targets(workspace, clip, {"whole": Start(track=1)}, FollowSettings())
    follow_targets(workspace, clip, {"short": Start(track=1)}, FollowSettings(stop=3))
    run_sweep(workspace, clip, Sweep(conditions=("fog",), severities=(0.5,), frames=5))
    pools = {name: [(trial.frames, trial.condition) for trial in pool] for name, pool in trials(workspace).items()}
    assert pools == {
        "otb": [((0, 12), "")],
        "otb (parts of sequences)": [((0, 3), "")],
        "otb (simulated conditions)": [((0, 5), "fog 0.5")],
    }


def test_scores_are_worked_out_again_after_clearing_the_caches_or_a_new_version(
    workspace, tmp_path, otb_sequence, monkeypatch
):
    add_sot_dataset(workspace, otb_sequence[0].parent)
    import_sot_results(workspace, results(tmp_path, "Perfect", otb_sequence[1]))
    monkeypatch.setattr(sot_scores, "evaluate", lambda *_: Curves(np.zeros(21), np.zeros(51), np.zeros(51)))
    assert scored(workspace, "Perfect").overall()["Perfect"].scores()["OP50"] == 100
    clear_caches(workspace)
    assert scored(workspace, "Perfect").overall()["Perfect"].scores()["OP50"] == 0
    monkeypatch.undo()
    monkeypatch.setattr(sot_scores, "_VERSION", -1)
    assert scored(workspace, "Perfect").overall()["Perfect"].scores()["OP50"] == 100


def test_a_followed_player_is_found_in_ground_truth_that_numbers_them_anew(workspace):
    film = simulate_film("soccer", "broadcast", 0.3, size=(640, 360))
    clip = add_film(workspace, film, "Film")
    (run,) = follow_targets(workspace, clip, {"run": Start(track=film.truth.people().ids()[0])}, FollowSettings())
    before = run_summary(workspace, run, workspace.truth(clip.id))
    renumbered = film.truth.with_columns(pl.col("track") + 1)
    truth = workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth"), renumbered)
    assert run_summary(workspace, run, truth) == before


@pytest.mark.parametrize("with_frames", [True, False])
def test_corrected_labels_are_taken_and_announced(workspace, tmp_path, otb_sequence, with_frames):
    folder, boxes = otb_sequence
    if not with_frames:
        shutil.rmtree(folder / "img")
    (clip,) = add_sot_dataset(workspace, folder.parent)
    import_sot_results(workspace, results(tmp_path, "Perfect", boxes))
    boxes[6:, 0] += 100
    np.savetxt(folder / "groundtruth_rect.txt", boxes)
    told = []
    for _ in range(2):
        assert [added.id for added in add_sot_dataset(workspace, folder.parent, tell=told.append)] == [clip.id]
    assert told == ["Took the changed labels of Walk. The earlier ones are in the trash."]
    assert scored(workspace, "Perfect").overall()["Perfect"].scores()["OP50"] == 50
    workspace.trash.restore(workspace.trash.contents()[0].id)
    assert scored(workspace, "Perfect").overall()["Perfect"].scores()["OP50"] == 100


def test_other_footage_with_the_same_names_and_boxes_is_another_dataset(workspace, tmp_path, otb_sequence):
    copy = shutil.copytree(otb_sequence[0], tmp_path / "foggy" / "otb" / "Walk")
    shutil.copy(copy / "img" / "0002.jpg", copy / "img" / "0001.jpg")
    for folder in (otb_sequence[0], copy, copy):
        add_sot_dataset(workspace, folder.parent)
    assert [(clip.dataset, clip.fps_assumed) for clip in workspace.clips()] == [("otb", True), ("otb (2)", True)]


def test_two_adds_at_once_make_one_clip(workspace, otb_sequence):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: add_sot_dataset(workspace, otb_sequence[0]), range(4)))
    assert len(workspace.clips()) == 1


def test_a_corrected_attribute_file_takes_back_only_its_own_tags(workspace, tmp_path, otb_sequence):
    (clip,) = add_sot_dataset(workspace, otb_sequence[0])
    workspace.update_clip(clip.id, tags=["Snow"])
    for code in ("FO", "RA"):
        labels = {"att_name_long": ["Fog", "Rain", "Snow"], "att_name_short": ["FO", "RA", "SN"], "Walk": [code]}
        (tmp_path / "labels.json").write_text(json.dumps(labels))
        attach_attributes(workspace, tmp_path / "labels.json")
    assert workspace.clip(clip.id).tags == ("Snow", "Rain")


def test_results_from_two_folders_of_one_name_stand_side_by_side(workspace, tmp_path, otb_sequence):
    folder, boxes = otb_sequence
    add_sot_dataset(workspace, folder.parent)
    for owner, shift in (("mine", 0), ("theirs", 100)):
        (tmp_path / owner).mkdir()
        import_sot_results(workspace, results(tmp_path / owner, "data", boxes + shift))
    import_sot_results(workspace, tmp_path / "mine" / "data" / "Walk.txt")
    overall = scored(workspace, *trials(workspace)["otb"][0].runs).overall()
    assert {name: round(curves.scores()["OP50"]) for name, curves in overall.items()} == {"data": 100, "data (2)": 8}


def test_two_models_in_folders_of_one_name_are_two_entries(tmp_path):
    settings = []
    for owner in ("mine", "theirs"):
        (folder := tmp_path / owner / "best").mkdir(parents=True)
        (folder / "model.safetensors").write_text(owner)
        settings.append(FollowSettings(tracker="accurate", model=str(folder)))
    assert settings[0].run_name == settings[1].run_name and settings[0].entry() != settings[1].entry()


def test_missing_and_unpaired_result_files_are_named(workspace, cli, tmp_path):
    for folder, names in {"set/anno": "abc", "t/p_000": ["a", "b", "typo", "a_time"], "t/p_001": "a"}.items():
        (tmp_path / folder).mkdir(parents=True)
        for name in names:
            np.savetxt(tmp_path / folder / f"{name}.txt", [[20, 20, 30, 30]] * 5)
    add_sot_dataset(workspace, tmp_path / "set")
    told = []
    import_sot_results(workspace, tmp_path / "t", tell=told.append)
    scores = json.loads(cli("score", "sot", tmp_path / "set", tmp_path / "t", "--skip-missing", "--json").out)
    expected = [
        "No result file for 1 of 3 sequences: c.",
        "p_001 has no file for 1 of 3 sequences: b; the other runs count.",
        "Left out of p_000, as no sequence has such a name: typo.txt.",
    ]
    assert told == [f"t p: {sentence}" for sentence in expected]
    assert (scores["notes"][:3], scores["missing"]) == (expected, ["c"])


def test_no_output_lands_on_the_files_that_were_read(workspace, cli, tmp_path, otb_sequence):
    folder, boxes = otb_sequence
    add_sot_dataset(workspace, folder)
    result = results(tmp_path, "Old", boxes) / "Walk.txt"
    import_sot_results(workspace, result.parent)
    with pytest.raises(InputError, match="one of the inputs of Walk"):
        check_output(folder / "groundtruth_rect.txt")
    refused = cli("follow", folder / "img", "--box", "40,60,24,36", "--tracker", "fast", "--out", result)
    assert refused.code == 2 and "one of the inputs of Walk" in refused.err


def test_a_model_folder_typed_in_the_browser_must_be_allowed(tmp_path):
    assert checked_model("facebook/sam2.1-hiera-large") == "facebook/sam2.1-hiera-large"
    with pytest.raises(TouchlineError):
        checked_model(str(tmp_path.parent / "elsewhere"))


def test_a_sweep_scores_team_and_targets_and_shares_its_runs(workspace):
    clip = add_film(workspace, simulate_film("soccer", "broadcast", 0.8, size=(640, 360)), "Film")
    first = run_sweep(workspace, clip, Sweep(conditions=("Low-light",), severities=(1,), frames=20))
    table = sweep_table(workspace, sweep_cases(workspace, clip, first), "iou")
    assert table["condition"].to_list() == ["clear", "low light"]
    assert table["HOTA"][0] > 20 and table["AUC"][0] > 50
    assert {run.condition for run in workspace.runs(clip.id, [Origin.TRACKED])} == {"clear", "low light 1"}

    before = len(workspace.runs(clip.id))
    second = run_sweep(workspace, clip, Sweep(conditions=("fog",), severities=(1,), frames=20, team=False))
    assert len(workspace.runs(clip.id)) == before + len(second.sweep.targets)
    workspace.trash.put(sweep_deletion(workspace, clip, second))
    assert (len(workspace.runs(clip.id)), sweeps(workspace, clip)) == (before, [first])


def test_stress_on_one_targets_labels_reports_auc_only(cli, otb_sequence):
    options = "--conditions", "camouflage", "--severities", "0.5", "--enhancements", "clahe", "--json"
    cases = json.loads(cli("stress", otb_sequence[0], *options).out)["cases"]
    assert list(cases) == ["clear", "clear + CLAHE", "camouflage 0.5", "camouflage 0.5 + CLAHE"]
    assert cases["clear"]["AUC"] > 80 and cases["clear"]["HOTA"] is None
    assert "Choose from: fog" in cli("stress", otb_sequence[0], "--conditions", "hail").err
