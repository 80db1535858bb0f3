"""Every table of numbers that we read, saved as people save it."""

import re

import numpy as np
import polars as pl
import pytest
from builders import walking_boxes
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.formats.delimited import read_records
from touchline.core.formats.json_file import read_json
from touchline.core.formats.motchallenge import mot_text
from touchline.core.formats.parquet import read_parquet, write_parquet
from touchline.core.formats.sequence_info import read_sequence_info
from touchline.core.formats.sportslabkit import sportslabkit_text
from touchline.core.formats.tables import csv_text
from touchline.core.formats.track_files import read_tracks

PITCH = Pitch.standard(Sport.SOCCER)
TRACKS = walking_boxes(5, 4).with_columns(
    left=pl.col("left") + 0.25, team=pl.col("track") % 2, x=pl.col("frame") + 0.5, y=pl.col("track") - 10.25
)
CLEAN = {
    "motchallenge": mot_text(TRACKS),
    "boxes": sportslabkit_text(TRACKS),
    "positions": sportslabkit_text(TRACKS, PITCH),
    "trajectory": "".join(",".join(f"{1.5 + row + n / 4}" for n in range(44)) + "\n" for row in range(5)),
}
VARIANTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "rows of separators": lambda text: text + ",,,\n",
    "no last line end": str.rstrip,
    "spaces after commas": lambda text: text.replace(",", ", "),
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "upper case": str.upper,
    "title": lambda text: "Match of 2 January\n" + text,
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
}


def read(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8", newline="")
    return read_tracks(tmp_path / "a.csv", pitch=PITCH).tracks.table.sort("frame", "track")


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", CLEAN)
def test_a_variant_reads_like_the_clean_file(tmp_path, kind, variant):
    assert_frame_equal(read(tmp_path, VARIANTS[variant](CLEAN[kind])), read(tmp_path, CLEAN[kind]))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Frame,Track ID,X,Y,W,H,Conf\n" + text,
        lambda text: text.replace(",", "  "),
        lambda text: re.sub(r"(?m)^3\t.*", lambda row: row[0].replace("\t", " "), text.replace(",", "\t")),
        lambda text: re.sub(r"\.(\d\d)", r",\g<1>0", text.replace(",", ";")),
        lambda text: re.sub(r"(?m)^(\d+),(\d+),", r"\1.0,\2.0,", text),
        lambda text: "\n".join(reversed(text.split("\n"))),
        lambda text: "id,frame,left,top,width,height,score\n" + re.sub(r"(?m)^(\d+),(\d+),", r"\2,\1,", text),
    ],
)
def test_motchallenge_with_a_header_spaces_float_ids_or_another_order(tmp_path, change):
    assert_frame_equal(read(tmp_path, change(CLEAN["motchallenge"])), read(tmp_path, CLEAN["motchallenge"]))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("1,1,5,5,9,9\n\n2,1,5,five,9,9\n", 3, "not a number"),
        ("x1,1,5,5,9,9\n2,1,5,5,9,9\n", 1, "not a number"),
        ("1,1,5,5,9,9\n1,1,6,6,9,9\n", 2, "twice"),
        ("1,1,5,5,9,9\n2,1,5\n", 2, "must all be given"),
        ("1,1,5,5,-9,9\n", 1, "negative"),
        ("1;1;1,200;5.5;9;9\n", 1, "decimals or thousands"),
        ("99999999,1,5,5,9,9\n", 1, "limit"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, text, line, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path, text)
    assert refusal.value.line == line


def test_positions_survive_sportslabkit_and_zero_zero_is_missing(tmp_path):
    columns = ["frame", "team", "x", "y"]
    assert_frame_equal(read(tmp_path, CLEAN["positions"]).select(columns), TRACKS.table.select(columns))
    lost = CLEAN["positions"].replace("1,53.00,24.75", "1,0,0")
    assert len(read(tmp_path, lost)) == len(TRACKS) - 1


@pytest.mark.parametrize(
    "name", ["boxes_no_conf", "boxes_unlabelled_header", "boxes_with_conf", "pitch_ball_lowercase", "pitch_ball_team3"]
)
def test_real_sportslabkit_files_hold_two_elevens_and_a_ball(shared_data, name):
    table = read_tracks(shared_data / "mot/sportslabkit" / f"{name}.csv").tracks.table
    assert dict(table.group_by("team").agg(pl.col("track").n_unique()).rows()) == {0: 11, 1: 11, None: 1}
    assert table.filter(kind="ball")["track"].n_unique() == 1
    assert table["frame"].min() == 0


def test_records_are_found_under_a_title_in_any_case(tmp_path):
    (tmp_path / "a.csv").write_text('Results\n\n ID ; Label \n1;"a;b"\n;\n2;c\n')
    assert read_records(tmp_path / "a.csv", ["id", "label"]).rows() == [("1", "a;b", 4), ("2", "c", 6)]


def test_records_may_start_in_the_second_column(tmp_path):
    (tmp_path / "a.csv").write_text(",id,label\n,1,a\n,id,label\n,2,b\n")
    assert read_records(tmp_path / "a.csv", ["id", "label"]).rows() == [("1", "a", 2), ("2", "b", 4)]


def test_text_cannot_become_a_formula():
    assert (
        csv_text(pl.DataFrame({"name": ["=1+1", "@a", "Ann"], "x": [-1, 2, 3]}))
        == "\ufeffname,x\n'=1+1,-1\n'@a,2\nAnn,3\n"
    )


damage = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 12), st.sampled_from([*',;"\n\t -.e0', "", "nan", "inf", "9" * 30, "é", "\0"])
    ),
    min_size=1,
    max_size=4,
)


def damaged(text, edits):
    for place, length, inserted in edits:
        at = int(place * len(text))
        text = text[:at] + inserted + text[at + length :]
    return text


@pytest.mark.parametrize("kind", CLEAN)
@given(edits=damage)
def test_a_damaged_table_is_read_soundly_or_refused(tmp_path, kind, edits):
    try:
        table = read(tmp_path, damaged(CLEAN[kind], edits))
    except InputError as refusal:
        assert refusal.path.name == "a.csv"
    else:
        assert (table["frame"] >= 0).all()
        assert not table.filter(pl.col("track") >= 0).select("frame", "track").is_duplicated().any()


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_sequence_info, "[Sequence]\nframeRate=25\nseqLength=750\nimWidth=1920\nimHeight=1080\n"),
        (read_json, '{"a": [1, 2.5, "text"], "b": {"c": null}}'),
        (lambda path: read_records(path, ["id", "label"]), 'id,label\n1,PASS\n2,"HIGH PASS"\n'),
    ],
)
@given(edits=damage)
def test_other_damaged_text_raises_nothing_but_an_input_error(tmp_path, reader, text, edits):
    (tmp_path / "a").write_text(damaged(text, edits), encoding="utf-8")
    try:
        reader(tmp_path / "a")
    except InputError as refusal:
        assert refusal.path.name == "a"


def test_parquet_keeps_the_table_the_rate_and_the_pitch(tmp_path):
    write_parquet(tmp_path / "a [1].parquet", TRACKS, 29.97, PITCH)
    file = read_parquet(tmp_path / "a [1].parquet")
    assert (file.fps, file.pitch) == (29.97, PITCH)
    assert_frame_equal(file.tracks.table, TRACKS.table)
    write_parquet(tmp_path / "b.parquet", TRACKS.with_columns(team=pl.lit(2)), 25, PITCH)
    with pytest.raises(InputError, match="a team must be"):
        read_parquet(tmp_path / "b.parquet")
    (tmp_path / "b.parquet").write_bytes(np.random.default_rng(0).bytes(500))
    with pytest.raises(InputError, match="not a Parquet"):
        read_parquet(tmp_path / "b.parquet")
