import json

import polars as pl
import pytest
from builders import walking_boxes
from hypothesis import given
from hypothesis import strategies as st

from touchline.core.formats.motchallenge import mot_text, write_mot
from touchline.core.metrics.mot.tally import HEADLINE

FRAME, TRACK = pl.col("frame"), pl.col("track")
TRUTH = walking_boxes(200).with_columns(left=200 * TRACK + 90 * (FRAME / 25 + TRACK).sin())


@pytest.fixture
def files(tmp_path):
    """Writes a prediction beside the ground truth, and gives both paths."""
    write_mot(tmp_path / "truth.txt", TRUTH, labels=True)

    def written(prediction):
        write_mot(tmp_path / "result.txt", prediction)
        return tmp_path / "truth.txt", tmp_path / "result.txt"

    return written


@pytest.fixture
def dataset(tmp_path):
    for name in ("first", "second"):
        write_mot(tmp_path / "data" / name / "gt" / "gt.txt", TRUTH, labels=True)
        (tmp_path / "data" / name / "seqinfo.ini").write_text("[Sequence]\nseqLength=200\n")
    write_mot(tmp_path / "results" / "first.txt", TRUTH)
    return tmp_path / "data", tmp_path / "results"


def scores(cli, *arguments, command="mot"):
    outcome = cli("score", command, *arguments, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def test_the_json_follows_the_contract(cli, files):
    result = scores(cli, *files(TRUTH), "--match", "centre")
    assert list(result["combined"])[: len(HEADLINE)] == list(HEADLINE)
    assert (result["combined"]["HOTA"], result["combined"]["TP"], result["matching"]) == (100, 600, "centre")
    assert result["sequences"] == {"truth": result["combined"]}
    assert "IoU matching" in cli("score", "mot", *files(TRUTH)).out


@pytest.mark.parametrize("start", [0, 3])
def test_a_result_that_counts_from_zero_is_aligned(cli, files, start):
    result = scores(cli, *files(TRUTH.between(start, 200).with_columns(frame=FRAME - 1)))
    assert (result["combined"]["MOTP"], result["combined"]["FN"]) == (100, 3 * start)
    assert "counts frames from 0" in result["notes"][0]


def test_a_result_that_only_stops_early_is_left_where_it_is(cli, files):
    result = scores(cli, *files(TRUTH.between(0, 199)))
    assert (result["combined"]["MOTP"], result["notes"]) == (100, [])


def test_frames_and_offset_pick_a_clip_out_of_a_game(cli, files):
    paths = files(TRUTH.between(100, 150).with_columns(frame=FRAME - 101))
    assert "offset of 101" in cli("score", "mot", *paths).err
    assert "--offset 101" in cli("score", "mot", *paths, "--frames", "101:150").err
    combined = scores(cli, *paths, "--frames", "101:150", "--offset", "101")["combined"]
    assert (combined["HOTA"], combined["TP"]) == (100, 150)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({name: pl.col(name) * 2 for name in ("left", "top", "width", "height")}, "image 2 times the size"),
        ({"frame": FRAME * 2}, "2 times the labels' frame rate"),
        ({"left": pl.col("left").shuffle(0), "top": pl.col("left").shuffle(1)}, "another clip or camera"),
    ],
)
def test_a_result_that_does_not_fit_names_the_cause(cli, files, change, cause):
    assert cause in cli("score", "mot", *files(TRUTH.with_columns(**change))).err


def test_an_empty_result_scores_zero(cli, files):
    combined = scores(cli, *files(TRUTH.between(0, 0)))["combined"]
    assert [combined[name] for name in ("HOTA", "MOTA", "IDF1", "FN")] == [0, 0, 0, 600]


def test_the_ball_is_left_out_of_the_headline(cli, files):
    result = scores(cli, *files(TRUTH.where(TRACK != 3)), "--ball-id", "3")
    assert (result["combined"]["HOTA"], result["classes"]["ball"]["FN"]) == (100, 200)
    assert "no ID 9" in cli("score", "mot", *files(TRUTH), "--ball-id", "9").err


@pytest.mark.parametrize(("other", "misses"), [(0.83, 0), (1, 1)])
def test_a_zero_in_column_seven_is_a_flag_unless_the_column_holds_scores(cli, tmp_path, other, misses):
    (tmp_path / "gt.txt").write_text(f"1,1,0,0,9,9,0,-1,-1\n1,2,50,0,9,9,{other},-1,-1\n")
    assert scores(cli, tmp_path / "gt.txt", tmp_path / "gt.txt")["combined"]["GT_Dets"] == 2 - misses


def test_detections_have_map_and_no_tracking_scores(cli, files):
    paths = files(TRUTH.with_columns(track=-1))
    refused = cli("score", "mot", *paths)
    assert refused.code == 2 and "result.txt: the prediction holds detections without IDs" in refused.err
    assert scores(cli, *paths, command="detection")["combined"]["mAP50_95"] == 100


def test_a_repeated_id_names_its_line(cli, files):
    refused = cli("score", "mot", *files(TRUTH.with_columns(track=TRACK.clip(2))))
    assert refused.code == 2 and "line 2: ID 2 appears twice in frame 1" in refused.err


def test_grouped_digits_are_refused_and_a_column_of_remarks_is_passed_over(cli, files):
    truth, result = files(TRUTH)
    result.write_text(result.read_text().replace("\n", ',"seen, once"\n'))
    assert scores(cli, truth, result)["combined"]["HOTA"] == 100
    result.write_text('1,1,"3,467.1",804.8,59.7,83.7,0.9,1,-1\n')
    assert "line 1: '3,467.1' in column 3 is not a number" in cli("score", "mot", truth, result).err


def test_one_blank_visibility_does_not_switch_the_distractors_off(cli, tmp_path):
    rows = [f"{frame},{track},{50 * track},0,9,9,1,{track},1" for frame in range(1, 11) for track in (1, 7)]
    (tmp_path / "gt.txt").write_text("\n".join([*rows[:-1], rows[-1][:-1]]))
    result = scores(cli, tmp_path / "gt.txt", tmp_path / "gt.txt")
    assert (result["combined"]["TP"], result["combined"]["FP"]) == (10, 0)


def test_a_missing_sequence_is_named_and_never_averaged_away(cli, dataset):
    refused = cli("score", "mot", *dataset)
    assert refused.code == 2 and "no prediction for second" in refused.err
    counted, skipped = (scores(cli, *dataset, "--missing", choice) for choice in ("zero", "skip"))
    assert (counted["combined"]["MOTA"], skipped["combined"]["MOTA"]) == (50, 100)
    assert counted["missing"] == skipped["missing"] == ["second"]


def test_a_result_longer_than_its_sequence_is_refused(cli, dataset):
    write_mot(dataset[1] / "second.txt", TRUTH.with_columns(frame=FRAME + 50))
    refused = cli("score", "mot", *dataset)
    assert refused.code == 2 and "up to frame 250, but second has 200 frames" in refused.err


@given(
    edits=st.lists(
        st.tuples(st.integers(0, 400), st.sampled_from([*',;\n -.0"x', "", "nan", "1e300", "-1"])), max_size=4
    ),
    command=st.sampled_from(["mot", "detection"]),
    side=st.integers(0, 1),
)
def test_a_broken_file_gives_a_score_or_one_message(cli, tmp_path, edits, command, side):
    text = list(mot_text(walking_boxes(4)))
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    paths[1 - side].write_text("".join(text))
    for place, replacement in edits:
        text[place] = replacement
    paths[side].write_text("".join(text))
    outcome = cli("score", command, *paths, "--json")
    assert json.loads(outcome.out)["combined"] if outcome.code == 0 else paths[side].name in outcome.err
