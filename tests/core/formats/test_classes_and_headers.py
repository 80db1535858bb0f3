"""What a file of boxes says about itself: its classes, and the form of its boxes."""

import json

import pytest

from touchline.core.domain.errors import InputError
from touchline.core.formats.sot_boxes import read_boxes
from touchline.core.formats.track_files import read_tracks, read_truth


def boxes(classes):
    """Ten frames with a track for each class number."""
    return "".join(
        f"{frame},{track},{50 * track},50,20,40,1,{number},1.0\n"
        for frame in range(1, 11)
        for track, number in enumerate(classes, 1)
    )


def export(folder, classes, names=None):
    (folder / "gt").mkdir(parents=True)
    (folder / "gt" / "gt.txt").write_text(boxes(classes))
    if names:
        (folder / "gt" / "labels.txt").write_text("\n".join(names), encoding="cp1252")
    return folder / "gt" / "gt.txt"


def scores(cli, truth, prediction, command="mot"):
    return json.loads(cli("score", command, truth, prediction, "--json").out)


@pytest.mark.parametrize("names", [["home", "away"], None])
def test_missing_a_team_of_a_labelling_tool_costs_half(cli, tmp_path, names):
    export(tmp_path / "game", [1, 1, 2, 2], names)
    (tmp_path / "home.txt").write_text(boxes([-1, -1]))
    result = scores(cli, tmp_path / "game", tmp_path / "home.txt")
    assert (result["combined"]["MOTA"], result["combined"]["HOTA"]) == (50, pytest.approx(70.71, abs=0.01))
    assert "labels.txt" in result["notes"][0]


def test_class_names_give_kinds_and_teams(tmp_path):
    names = ["Football", "Köln player", "Köln goal keeper", "MálagaPlayers", "Assistant referee", "Ball boy"]
    path = export(tmp_path, range(1, 7), names)
    truth = read_truth(path)
    assert truth.tracks.between(0, 1).table.select("kind", "team", "ignore").rows() == [
        ("ball", None, False),
        ("player", 0, False),
        ("goalkeeper", 0, False),
        ("player", 1, False),
        ("referee", None, False),
        ("player", None, True),
    ]
    assert truth.team_names == ("Köln player", "MálagaPlayers")
    assert read_tracks(path).tracks.table["kind"].equals(truth.tracks.table["kind"])


def test_a_class_without_a_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: the class must be from 1 to 2"):
        read_truth(export(tmp_path, [1, 2, 3], ["home", "away"]))


@pytest.mark.parametrize("names", [None, ["pedestrian", "person on vehicle"]])
def test_mot17s_own_classes_keep_their_meaning(tmp_path, names):
    path = export(tmp_path, [1, 2], names)
    path.write_text(path.read_text().replace(",1,2,1.0", ",0,2,1.0"))
    assert read_truth(path).tracks.between(0, 1).table["distractor"].to_list() == [False, True]


@pytest.mark.parametrize("command", ["mot", "detection"])
def test_an_unnamed_ball_and_sequences_without_a_result_are_named(cli, tmp_path, command):
    truth = export(tmp_path / "set" / "first", [1, 1, 1])
    truth.write_text(truth.read_text().replace("150,50,20,40", "150,50,6,6"))
    export(tmp_path / "set" / "second", [1])
    (tmp_path / "first.txt").write_text("")
    notes = "\n".join(scores(cli, tmp_path / "set", tmp_path / "first.txt", command)["notes"])
    assert "--ball-id 3" in notes
    assert "second: Only first.txt" in notes
    assert "first: The prediction is empty" in notes


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x1,y1,x2,y2", "10,20,40,80"),
        ("x0,y0,x1,y1", "10,20,40,80"),
        ("X Min,X Max,Y Min,Y Max", "10,40,20,80"),
        ("bb_left,bb_top,bb_right,bb_bottom", "10,20,40,80"),
        ("x_center,y_center,w,h", "25,50,30,60"),
        ("x1,y1,w,h", "10,20,30,60"),
    ],
)
@pytest.mark.parametrize("start", ["frame,id", "picture,who"])
def test_a_header_says_how_boxes_are_given(tmp_path, start, header, row):
    (tmp_path / "a.csv").write_text(f"{start},{header}\n1,1,{row}\n")
    assert read_tracks(tmp_path / "a.csv").tracks.boxes().tolist() == [[10, 20, 30, 60]]
    (tmp_path / "a.csv").write_text(f"{header}\n{row}\n")
    assert read_boxes(tmp_path / "a.csv").values.tolist() == [[10, 20, 30, 60]]


def test_text_is_let_pass_only_in_columns_that_are_not_read(tmp_path):
    text = "x_min,y_min,x_max,y_max,confidence,tracker_id,name,frame_index\n10,20,40,80,0.5,7,Müller,1\n"
    (tmp_path / "a.csv").write_text(text)
    assert read_tracks(tmp_path / "a.csv").tracks.table.select("track", "width", "score").rows() == [(7, 30, 0.5)]
    (tmp_path / "a.csv").write_text(text.replace("0.5", "high"))
    with pytest.raises(InputError, match="line 2: 'high' in column 5 is not a number"):
        read_tracks(tmp_path / "a.csv")


@pytest.mark.parametrize("read", [read_tracks, read_truth])
@pytest.mark.parametrize(("columns", "start"), [("class", ""), ("class_id,class_name", "3,")])
def test_a_class_may_be_given_in_words(tmp_path, read, columns, start):
    names = ["ball carrier", "sports ball", "referee"]
    rows = "".join(f"1,{track},10,20,40,80,{start}{name}\n" for track, name in enumerate(names))
    (tmp_path / "a.csv").write_text(f"frame,id,x1,y1,x2,y2,{columns}\n{rows}")
    assert read(tmp_path / "a.csv").tracks.table["kind"].to_list() == ["player", "ball", "referee"]


def test_an_endless_row_is_refused_wherever_it_is(tmp_path):
    (tmp_path / "a.txt").write_text(boxes([1]) + "1," * 2**21)
    with pytest.raises(InputError, match="line 11: this row is too long"):
        read_tracks(tmp_path / "a.txt")


def test_text_may_come_first_but_not_among_numbered_classes(tmp_path):
    text = "video,frame,id,x1,y1,x2,y2,class\ngame,1,1,10,20,40,80,1\ngame,1,2,10,20,40,80,3\n"
    (tmp_path / "a.csv").write_text(text)
    assert read_tracks(tmp_path / "a.csv").tracks.table.select("track", "kind").rows() == [(1, "player"), (2, "ball")]
    (tmp_path / "a.csv").write_text(text.replace("80,1", "80,n/a"))
    with pytest.raises(InputError, match="line 2: the column class holds text"):
        read_tracks(tmp_path / "a.csv")
