import json
import shutil

import numpy as np
import pytest

from touchline.core.domain.clip import Origin
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace.following import FollowSettings, Start, checked_model, submit_following
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.sot_library import add_sot_dataset, attach_attributes, import_sot_results
from touchline.core.workspace.sot_scores import benchmark, trials
from touchline.core.workspace.stress import Sweep, delete_sweep, run_sweep, sweep_cases, sweep_table, sweeps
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
    delete_sweep(workspace, clip, second)
    assert (len(workspace.runs(clip.id)), sweeps(workspace, clip)) == (before, [first])


def test_stress_on_one_targets_labels_reports_auc_only(cli, otb_sequence):
    options = "--conditions", "camouflage", "--severities", "0.5", "--enhancements", "clahe", "--json"
    cases = json.loads(cli("stress", otb_sequence[0], *options).out)["cases"]
    assert list(cases) == ["clear", "clear + CLAHE", "camouflage 0.5", "camouflage 0.5 + CLAHE"]
    assert cases["clear"]["AUC"] > 80 and cases["clear"]["HOTA"] is None
    assert "Choose from: fog" in cli("stress", otb_sequence[0], "--conditions", "hail").err
