import contextlib
import json
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest
from gar_miniature import clip_table, write_miniature
from hypothesis import given
from hypothesis import strategies as st

from touchline.core.activity.datasets import simulated_set, write_dataset
from touchline.core.activity.sources import open_dataset, open_play
from touchline.core.domain.actions import Definitions
from touchline.core.domain.errors import InputError
from touchline.core.formats.activity_labels import read_answers
from touchline.core.formats.events import kloppy_action, metrica_csv_events, read_events
from touchline.core.formats.gar_clips import read_positions

FIRST = np.array([0])


@pytest.fixture
def root(tmp_path):
    return write_miniature(tmp_path / "tracking", splits=["test"])


def test_the_benchmarks_layout_is_read_lazily(root):
    (root / "test" / "clip_000009.parquet").unlink()
    dataset = open_dataset(root)
    assert dataset.definitions is Definitions.BENCHMARK and dataset.items["label"][7] == "TACKLE"
    window = dataset.positions(FIRST)
    assert window.positions[0, 8, 0].tolist() == [16, -3, 0.5]
    assert window.positions[0, 0, 1:12, 1].tolist() == [*range(-7, 3), 15]
    assert np.flatnonzero(~window.present[0, :, 0]).tolist() == [1, 3, 4] and not window.present[0, 1].any()
    with pytest.raises(InputError, match="clip_000009"):
        dataset.all_positions()


def test_event_columns_and_event_frame_roles_change_nothing(root):
    clip_table("GOAL", roles="none").write_parquet(root / "test" / "clip_000001.parquet")
    clip_table(roles="all").write_parquet(root / "test" / "clip_000002.parquet")
    windows = open_dataset(root).positions(np.arange(3))
    np.testing.assert_array_equal(windows.positions[0], windows.positions[1])
    assert windows.roles[0].tolist() == windows.roles[1].tolist() == [-1, *[0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3] * 2]
    assert windows.roles[2, 1:12].tolist() == [0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_both_modalities_are_joined_and_zips_need_no_unpacking(tmp_path):
    for modality in ("tracking", "frames"):
        folder = write_miniature(tmp_path / "gar" / modality, modality, ["test"], ["PASS", "OUT"])
        shutil.make_archive(str(folder / "test"), "zip", folder, "test")
        shutil.rmtree(folder / "test")
    dataset = open_dataset(tmp_path / "gar")
    assert dataset.frames(np.array([1, 0]))[:, 0, 0, 0, 0].tolist() == [220, 20]
    assert dataset.all_positions().positions[1, 8, 0, 0] == 16


def test_full_rate_clips_are_sampled_and_other_lengths_refused(root):
    clip_table(rows=144).write_parquet(root / "test" / "clip_000000.parquet")
    clip_table(rows=15).write_parquet(root / "test" / "clip_000001.parquet")
    assert open_dataset(root).positions(FIRST).positions[0, :3, 0, 0].tolist() == [0, 18, 36]
    with pytest.raises(InputError, match=r"clip_000001\.parquet: a clip has 16 rows"):
        open_dataset(root).all_positions()


def test_paths_out_of_the_dataset_and_pickles_are_refused(tmp_path):
    root = write_miniature(tmp_path / "frames", "frames", ["test"], ["PASS"])
    np.save(root / "test" / "clip_000000.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="uint8"):
        open_dataset(root).frames(FIRST)
    annotations = root / "annotations_test.json"
    annotations.write_text(annotations.read_text().replace("test/clip", "../clip"))
    with pytest.raises(InputError, match="inside the dataset's folder"):
        open_dataset(root)


def test_written_windows_read_back(tmp_path):
    windows = simulated_set("test", 0, 1)
    expected = simulated_set("test", 0, 1).positions(np.arange(len(windows)))
    write_dataset(tmp_path, "test", [windows])
    again = open_dataset(tmp_path)
    assert again.simulated and again.definitions is Definitions.EVERYDAY
    assert again.items["label"].equals(windows.items["label"])
    np.testing.assert_allclose(again.all_positions().positions, expected.positions, atol=1e-3)
    np.testing.assert_array_equal(again.all_positions().roles, expected.roles)
    with pytest.raises(InputError, match="already there"):
        write_dataset(tmp_path, "test", [windows])


def test_a_spreadsheets_csv_is_read(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("Run 3\n\nLabel;ID;Confidence\nhigh_pass;007;0,5\nPlayer successful tackle;b;80%\n;c;\n")
    assert read_answers(path).table.drop("probabilities").rows() == [
        ("007", "HIGH PASS", 0.5),
        ("b", "TACKLE", 0.8),
        ("c", None, None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,DRIBBLE,1", "'DRIBBLE' is not one of"),
        ("a,OUT,1", "appears twice"),
        (",OUT,1", "no ID"),
        ("b,OUT,93", "0 to 1"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (path := tmp_path / "answers.csv").write_text(f"id,label,confidence\na,PASS,1\n{row}\n")
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_answers(path)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["PASS", "", "a/b", "1"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "y", "jerseyNum", "label", "path"]), inner)
    ),
    max_leaves=6,
)


@given(JSON, st.sampled_from(["id", "labels", "inputs", "metadata", "label", "confidence"]))
def test_broken_annotations_give_an_input_error_or_a_dataset(tmp_path, value, field):
    action = {"label": "PASS", "confidence": 0.5}
    item = {
        "id": "a",
        "inputs": [{"type": "frames_npy", "path": "a.npy"}],
        "labels": {"action": action},
        "metadata": {},
    }
    (action if field in action else item)[field] = value
    (tmp_path / "annotations_test.json").write_text(json.dumps({"data": [item], "metadata": value}))
    with contextlib.suppress(InputError):
        assert len(open_dataset(tmp_path)) == 1


@given(JSON, st.sampled_from(["balls", "homePlayers"]))
def test_broken_cells_give_an_input_error_or_a_window(tmp_path, value, column):
    clip_table().with_columns(pl.lit(json.dumps(value)).alias(column)).write_parquet(tmp_path / "clip.parquet")
    with contextlib.suppress(InputError):
        assert len(read_positions(tmp_path, ["clip.parquet"])) == 1


@given(st.text('ab,;"\n1.-e%PAS ', max_size=40))
def test_broken_tables_give_an_input_error_or_rows(tmp_path, body):
    (path := tmp_path / "table.csv").write_text(f"id,label,confidence,seconds\n{body}")
    with contextlib.suppress(InputError):
        assert read_answers(path).table["id"].is_unique().all()
    with contextlib.suppress(InputError):
        assert (read_events(path, 25)["frame"] >= 0).all()


def test_providers_events_become_actions(shared_data):
    from kloppy import metrica

    folder = shared_data / "gar" / "metrica_events"
    games = Counter(
        action for game in (1, 2) for _, action in metrica_csv_events(folder / f"Sample_Game_{game}_RawEventsData.csv")
    )
    assert games["GOAL"] == 8 and 55 <= games["THROW IN"] <= 60 and games["OUT"] == 123
    third = metrica.load_event(folder / "Sample_Game_3_events.json", folder / "Sample_Game_3_metadata.xml")
    actions = Counter(map(kloppy_action, third.events))
    assert actions["GOAL"] == 2 and actions["THROW IN"] == 50 and actions["CROSS"] > 8 and actions["TACKLE"] > 50


def test_events_beside_a_providers_tracks_land_on_its_frames(shared_data):
    play, events = open_play(shared_data / "gar" / "providers" / "sportec")
    assert events.rows()[:2] == [(0, "PASS"), (78, "HIGH PASS")] and play.fps == 25
