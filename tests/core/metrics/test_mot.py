import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchline.core.bench.trackeval_peer import trackeval_scores
from touchline.core.domain.boxes import centres, iou
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.metrics.mot import Tally, pairs, score_tracks
from touchline.core.metrics.mot.files import Reading, score_files
from touchline.core.metrics.mot.protocol import score_people

FRAMES = 14


def tracks(*rows, **columns):
    """From rows of frame, track, left and optionally a kind, with boxes of 10 by 20."""
    frame, track, left = zip(*(row[:3] for row in rows), strict=True)
    kind = [row[3] if len(row) > 3 else "player" for row in rows]
    sizes = {"top": 0.0, "width": 10.0, "height": 20.0}
    return Tracks.of(frame=frame, track=track, left=np.array(left, float), kind=kind, **sizes | columns)


def tangle(random, grid):
    """A few people who overlap, vanish and return, and a tracker that muddles them. A coarse grid makes ties."""
    people = random.integers(1, 7)
    places = random.uniform(0, 30, (people, 2)) + random.normal(0, 2, (FRAMES, people, 2)).cumsum(axis=0)
    sizes, classes = random.uniform(8, 24, (people, 2)), random.choice([1, 1, 1, 1, 7, 9], people)
    ids, truth, prediction = random.permutation(12), [], []
    for frame in range(FRAMES):
        if random.random() < 0.3:
            ids = np.roll(ids, 1) if random.random() < 0.5 else random.permutation(12)
        labelled, tracked = random.random(2) > 0.1
        for person in random.permutation(people):
            box = np.r_[places[frame, person], sizes[person]]
            if (labelled and random.random() > 0.15) or not truth:
                truth.append([frame + 1, person, *box, random.random() > 0.05 or not truth, classes[person], 1])
            for twin, chance in enumerate((0.85, 0.2)):
                if tracked and random.random() < chance:
                    prediction.append(
                        [frame + 1, ids[person + 6 * twin], *box + random.normal(0, 1.5, 4), 1, -1, -1, -1]
                    )
    truth[0][7] = 1
    tables = np.array(truth, float), np.array(prediction, float).reshape(-1, 10)
    for table in tables:
        table[:, 2:6] = np.round(table[:, 2:6] / grid) * grid
        table[:, 4:6] = table[:, 4:6].clip(0)
    return tables


@settings(max_examples=40, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32), grid=st.sampled_from([0.01, 1, 5]))
def test_generated_files_score_as_in_trackeval(tmp_path_factory, seed, grid):
    truth, results = tmp_path_factory.mktemp("gt"), tmp_path_factory.mktemp("results")
    random = np.random.default_rng(seed)
    for name in "abc":
        for folder, table in zip((truth, results), tangle(random, grid), strict=True):
            np.savetxt(folder / f"{name}.txt", table, "%g", ",")
    scores = score_files(truth, results)
    theirs = trackeval_scores(truth, results, dict.fromkeys("abc", FRAMES), distractors=True)
    for name, tally in (scores.sequences | {"combined": scores.combined}).items():
        assert tally.summary() == pytest.approx(theirs[name], abs=1e-6), name


def test_real_results_score_as_published(shared_data):
    folder = shared_data / "mot"

    def check(tally, expected):
        scaled = {name: value if isinstance(value, int) else 100 * value for name, value in expected.items()}
        assert tally.summary() == pytest.approx(scaled, abs=1e-6)

    for described in json.loads((folder / "expected.json").read_text())["sets"].values():
        tallies = []
        for each in described["sequences"].values():
            offset = each["tracker_frame_offset"]
            reading = Reading(frames=tuple(each["gt_frames"]), offset=offset) if offset > 1 else None
            tallies.append(score_files(folder / each["gt"], folder / each["tracker"], reading=reading).combined)
            check(tallies[-1], each["metrics"])
        check(Tally.combined(tallies), described["combined"])
        assert Tally.combined(tallies).curves()["HOTA"] / 100 == pytest.approx(described["combined_HOTA_by_alpha"])


@pytest.mark.parametrize("matching", list(pairs.Matching))
def test_the_sweep_finds_every_similar_pair(monkeypatch, matching):
    monkeypatch.setattr(pairs, "_CHUNK", 7)
    random = np.random.default_rng(0)
    sides = [
        Tracks.of(frame=random.integers(0, 5, 90), **dict(zip(("left", "top", "width", "height"), box, strict=True)))
        for box in (np.r_[random.uniform(-50, 100, (2, 90)), random.uniform(1, 60, (2, 90))] for _ in range(2))
    ]
    a, b = sides[0].boxes()[:, None], sides[1].boxes()
    by_centre = 1 - np.linalg.norm(centres(a) - centres(b), axis=-1) / np.linalg.norm(a[..., 2:], axis=-1)
    expected = iou(a, b) if matching == "iou" else by_centre.clip(0)
    expected *= sides[0].table["frame"].to_numpy()[:, None] == sides[1].table["frame"].to_numpy()
    found, dense = pairs.similar_pairs(*map(pairs.Boxes.of, sides), matching), np.zeros((90, 90))
    dense[found.truth, found.prediction] = found.similarity
    assert dense == pytest.approx(expected)


def test_the_table_shows_what_matched_what():
    truth = tracks((0, 1, 0), (1, 1, 0), (2, 1, 0))
    scored = score_tracks(truth, tracks((0, 7, 0), (1, 7, 50), (2, 8, 1)))
    assert scored.table.select("true", "outcome", "partner").rows() == [
        (True, "match", 7),
        (True, "miss", None),
        (True, "switch", 8),
        (False, "match", 1),
        (False, "false", None),
        (False, "match", 1),
    ]
    assert [scored.summary[name] for name in ("TP", "FN", "FP", "IDSW", "Frag")] == [2, 1, 1, 1, 1]


def test_centre_matching_forgives_loose_labels_and_is_suggested():
    rows = [(frame, 1, 0) for frame in range(20)]
    truth, tight = tracks(*rows), tracks(*((f, t, 3) for f, t, _ in rows), top=6.0, width=4.0, height=8.0)
    by_iou = score_people(truth, tight)
    assert by_iou.summary["TP"] == 0
    assert "Centre matching" in by_iou.advice()[1]
    assert score_people(truth, tight, "centre").summary["HOTA"] == pytest.approx(100)
    assert score_people(truth, truth).advice() == (None, None)


def test_classes_are_scored_apart_and_the_headline_is_people():
    truth = tracks((0, 1, 0), (0, 2, 50, "referee"), (0, 3, 100, "ball"))
    scored = score_people(truth, tracks((0, 1, 0, "referee"), (0, 2, 50, "referee"), (0, 3, 200, "ball")))
    assert scored.summary["HOTA"] == 100
    counts = {name: [tally.summary()[n] for n in ("TP", "FN", "FP")] for name, tally in scored.classes.items()}
    assert counts == {"players": [0, 1, 0], "referees": [1, 0, 1], "ball": [0, 1, 1]}


def test_a_result_without_classes_takes_them_from_what_it_follows():
    truth = tracks((0, 1, 0), (0, 2, 50, "referee"), (0, 3, 100, "ball"))
    scored = score_people(truth, truth.with_columns(kind=pl.lit("player")))
    assert [tally.summary()["HOTA"] for tally in (scored.scored.tally, *scored.classes.values())] == [100] * 4


def test_referees_are_left_out_only_where_the_labels_skip_them():
    truth, prediction = tracks((0, 1, 0)), tracks((0, 1, 0), (0, 2, 50, "referee"))
    assert score_people(truth, prediction).summary["FP"] == 1
    skipped = score_people(truth, prediction, labels_referees=False)
    assert (skipped.summary["FP"], skipped.referees_left_out) == (0, 1)


def test_rows_without_an_id_are_never_one_player():
    scored = score_people(tracks((0, 1, 0), (1, 1, 0), (2, 1, 0)), tracks((0, -1, 0), (1, -1, 0), (2, 4, 0)))
    assert (scored.summary["IDs"], scored.summary["TP"]) == (1, 1)
    assert "2 predicted boxes without an ID" in scored.notes[0]


def test_a_repeated_id_is_refused():
    with pytest.raises(TouchlineError, match="ID 5 twice in frame 3"):
        score_tracks(tracks((0, 1, 0)), tracks((2, 5, 0), (2, 5, 30)))


def test_a_heap_of_boxes_is_refused_before_it_fills_the_memory():
    heap = tracks(*((0, track, 0) for track in range(11_000)))
    with pytest.raises(TouchlineError, match="Too many boxes"):
        score_tracks(heap, heap)
