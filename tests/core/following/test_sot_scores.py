import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from touchline.core.domain.errors import InputError
from touchline.core.domain.target import Target
from touchline.core.formats.sot_attributes import read_attributes
from touchline.core.formats.sot_boxes import read_flags, read_result
from touchline.core.formats.sot_datasets import is_sot_dataset, read_sot_dataset
from touchline.core.metrics.sot import METRICS, Curves, computed_scenarios, evaluate, first_loss, overlaps

BOXES = [[10, 10, 30, 30], [12, 10, 30, 30], [14, 10, 30, 30], [16, 10, 30, 30]]
FAR = [[200, 200, 30, 30]] * 4


def write(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def avist(root, name="fog_1", boxes=BOXES, occluded=(0, 0, 0, 0), gone=(0, 0, 0, 0)):
    write(root / "anno" / f"{name}.txt", boxes, " ")
    write(root / "full_occlusion" / f"{name}_full_occlusion.txt", [occluded])
    write(root / "out_of_view" / f"{name}_out_of_view.txt", [gone])
    return root


def target(boxes):
    return Target(np.array(boxes, float), np.zeros(len(boxes), bool), np.zeros(len(boxes), bool))


def like_pytracking(expected):
    keys = ("auc", "op50", "op75", "precision_20px", "norm_precision_020")
    return pytest.approx({name: expected[key] for name, key in zip(METRICS, keys, strict=True)}, abs=0.001)


@pytest.fixture
def expected(shared_data):
    return json.loads((shared_data / "sot" / "expected.json").read_text())


@pytest.mark.parametrize("tracker", ["MDNet", "SRDCF", "KCF"])
def test_otb_scores_equal_pytrackings(cli, shared_data, expected, tracker):
    otb, wanted = shared_data / "sot" / "otb", expected["otb"]
    results = otb / "results" / tracker
    scores = json.loads(cli("score", "sot", otb, results, "--attributes", otb / "attributes.json", "--json").out)
    assert scores["combined"] == like_pytracking(wanted["overall"][tracker])
    assert len(scores["sequences"]) == wanted["sequences"]
    for name, own in wanted["per_sequence"].items():
        assert scores["sequences"][name] == like_pytracking(own[tracker])
    for code, own in wanted["per_attribute"].items():
        assert scores["attributes"][code]["sequences"] == own["sequences"]
        assert {name: scores["attributes"][code][name] for name in METRICS} == like_pytracking(own["scores"][tracker])

    sequences = read_sot_dataset(otb).sequences
    pairs = [(read_result(results / f"{one.name}.txt", len(one.target)), one.target) for one in sequences]
    curves = Curves.mean(evaluate(*pair) for pair in pairs)
    for ours, theirs in zip(vars(curves).values(), ("success", "precision", "norm_precision"), strict=True):
        assert ours == pytest.approx(wanted["overall"][tracker][f"{theirs}_curve"], abs=0.001)
    valid_only = Curves.mean(evaluate(*pair, exclude_invalid=True) for pair in pairs)
    assert valid_only.scores() == like_pytracking(wanted["overall_excluding_invalid_frames"][tracker])


def test_edge_cases_equal_pytrackings(cli, tmp_path, expected):
    for case in expected["edge_cases"]:
        root = avist(tmp_path / case["name"], "one", case["ground_truth"], case["full_occlusion"], case["out_of_view"])
        result = write(root / "results" / "one.txt", case["result"], "\t")
        ended = cli(
            "score", "sot", root, result.parent, "--json", *["--exclude-invalid"] * case["exclude_invalid_frames"]
        )
        if case["expected"].get("error"):
            assert (ended.code, "one.txt, line 2" in ended.err) == (2, True), case["name"]
            continue
        assert json.loads(ended.out)["combined"] == like_pytracking(case["expected"]), case["name"]
        ious = overlaps(read_result(result, 4), read_sot_dataset(root).sequences[0].target)
        assert ious == pytest.approx(case["expected"]["per_frame_iou"], abs=1e-5), case["name"]


def test_avists_files_give_attributes_and_scenarios_counting_a_sequence_once(cli, tmp_path, shared_data):
    labels = shared_data / "sot" / "avist"
    for name in read_attributes(labels / "attributes.json").codes:
        write(avist(tmp_path, name) / "results" / f"{name}.txt", BOXES)
    files = ["--attributes", labels / "attributes.json", "--attributes", labels / "scenarios.json"]
    scores = json.loads(cli("score", "sot", tmp_path, tmp_path / "results", *files, "--json").out)
    counts = {code: row["sequences"] for code, row in scores["attributes"].items()}
    assert counts == {"WC": 38, "OE": 49, "IE": 18, "TE": 27, "CM": 27}
    assert len(scores["scenarios"]) == 18
    assert (scores["scenarios"]["FO"]["name"], scores["scenarios"]["FO"]["sequences"]) == ("Fog", 14)


def test_repeated_runs_are_averaged_and_several_trackers_are_refused(cli, tmp_path):
    avist(tmp_path)
    write(tmp_path / "dimp" / "dimp50_000" / "fog_1.txt", BOXES)
    write(tmp_path / "dimp" / "dimp50_000" / "fog_1_time.txt", [[0.1]] * 4)
    write(tmp_path / "dimp" / "dimp50_001" / "fog_1.txt", FAR)
    assert json.loads(cli("score", "sot", tmp_path, tmp_path / "dimp", "--json").out)["combined"]["OP50"] == 62.5
    write(tmp_path / "dimp" / "dimp18" / "fog_1.txt", FAR)
    assert "dimp18, dimp50" in cli("score", "sot", tmp_path, tmp_path / "dimp").err


def test_a_missing_result_is_an_error_unless_skipped(cli, tmp_path):
    avist(avist(tmp_path), "rain_1")
    results = write(tmp_path / "results" / "Fog-1.txt", BOXES).parent
    refused = cli("score", "sot", tmp_path, results)
    assert (refused.code, "rain_1.txt" in refused.err) == (2, True)
    assert list(json.loads(cli("score", "sot", tmp_path, results, "--skip-missing", "--json").out)["sequences"]) == [
        "fog_1"
    ]


def test_lasot_fails_hidden_frames_on_normalised_precision_and_refuses_short_results(cli, tmp_path):
    for name in ("cat-1", "cat-2"):
        folder = write(tmp_path / "lasot" / "cat" / name / "groundtruth.txt", BOXES).parent
        write(folder / "full_occlusion.txt", [[0, 1, 0, 0]])
        write(folder / "out_of_view.txt", [[0, 0, 0, 0]])
    write(tmp_path / "lasot" / "testing_set.txt", [["cat-1"]])
    results = write(tmp_path / "results" / "cat-1.txt", BOXES).parent
    assert (
        json.loads(cli("score", "sot", tmp_path / "lasot", results, "--json").out)["combined"]["normalized_precision"]
        == 75
    )
    write(results / "cat-1.txt", BOXES[:3])
    assert "cat-1.txt: it has 3 rows" in cli("score", "sot", tmp_path / "lasot", results).err


def test_otb_sequences_with_two_targets_or_a_late_start(tmp_path):
    write(tmp_path / "Jogging" / "groundtruth_rect.1.txt", BOXES)
    write(tmp_path / "Jogging" / "groundtruth_rect.2.txt", FAR, "\t")
    write(tmp_path / "Human4" / "groundtruth_rect.1.txt", [])
    write(tmp_path / "Human4" / "groundtruth_rect.2.txt", BOXES)
    write(tmp_path / "David" / "groundtruth_rect.txt", BOXES[:1] * 471)
    for number in range(1, 771):
        write(tmp_path / "David" / "img" / f"{number:04}.jpg", [])
    starts = {sequence.name: sequence.start for sequence in read_sot_dataset(tmp_path).sequences}
    assert starts == {"David": 299, "Human4_2": 0, "Jogging_1": 0, "Jogging_2": 0}
    assert is_sot_dataset(tmp_path) and not is_sot_dataset(tmp_path / "David" / "img")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1,5,5\n,,,\n1,1,5,5\n", "line 2: this row is empty"),
        ("1,1,5,5\n1,1,5\n1,1,5,5\n", "line 2: expected four"),
        ("0,1,1,5,5\n1,1,1,5,5\n", "found 5 columns"),
        ("", "no boxes"),
    ],
)
def test_a_result_that_would_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "one.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_result(tmp_path / "one.txt", 3)


def test_flags_must_match_the_frames(tmp_path):
    with pytest.raises(InputError, match="3 flags, but the annotation has 4"):
        read_sot_dataset(avist(tmp_path, gone=(0, 1, 0)))


@given(text=st.text('0123456789,.-\t\n eNan[]{}":x', max_size=60))
def test_broken_files_are_read_or_refused_by_name(tmp_path, text):
    (path := tmp_path / "broken.txt").write_text(text)
    for read in (lambda: read_result(path, 2), lambda: read_flags(path, 2), lambda: read_attributes(path)):
        try:
            assert np.isfinite(read()).all()
        except InputError as error:
            assert error.path == path


def test_small_and_fast_follow_the_papers_rules():
    assert computed_scenarios(target([[5, 5, 25, 20], [27, 5, 25, 20]])) == []
    assert computed_scenarios(target([[5, 5, 25, 20], [5, 5, 25, 19]])) == ["Small Objects (computed)"]
    assert computed_scenarios(target([[5, 5, 25, 20], [28, 5, 25, 20]])) == ["Fast Motion (computed)"]
    assert computed_scenarios(target([[90, 90, 25, 20], [0, 0, 0, 0], [90, 90, 25, 20]])) == []


def test_first_loss_ignores_a_slip_and_hidden_frames():
    assert first_loss(np.array([1, 0, 0.8, -1, -1, -1, -1, -1, 0.7])) is None
    assert first_loss(np.array([1, 0, 0.8, 0, 0, -1, 0, 0, 0, 0.9])) == 3


def test_one_result_file_is_scored_on_its_own_sequence(cli, tmp_path):
    root = avist(avist(tmp_path / "AVisT"), "rain_1")
    scores = json.loads(cli("score", "sot", root, write(tmp_path / "results/rain_1.txt", BOXES), "--json").out)
    assert (list(scores["sequences"]), scores["combined"]["OP75"]) == (["rain_1"], 100)
