import json
from xml.etree import ElementTree

import av
import numpy as np
import polars as pl
import pytest
from builders import add_positions, frame_number, numbered_video, walking_boxes
from hypothesis import given
from hypothesis import strategies as st
from kloppy import sportscode

from touchline.core.domain import palette
from touchline.core.domain.boxes import feet
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Origin, Player, Run
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.sportscode import Instance, sportscode_text
from touchline.core.formats.track_files import read_tracks
from touchline.core.video.overlay import Overlays
from touchline.core.video.source import open_video
from touchline.core.workspace import exports
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark
from touchline.core.workspace.calibrations import save_calibration
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.roster import name_player
from touchline.core.workspace.worker import drain

BARE = {"boxes": False, "labels": False, "pitch": False}


def filmed(workspace, path, tracks, size=(320, 180), frames=40, **details):
    clip = add_video(workspace, open_video(numbered_video(path, frames, size)), name="Derby", **details)
    return clip, workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name="Theirs"), tracks)


def coloured(image, colour, tolerance=28):
    """Rows of x, y."""
    return np.argwhere(np.abs(image.astype(int) - palette.rgb(colour)).max(axis=2) < tolerance)[:, ::-1] + 0.5


def place_on_drawn_pitch(image, colour, pitch):
    """In metres, measured against the drawn surface, which has the same margin all round."""
    surface = np.abs(image.astype(int) - palette.rgb(palette.PITCH_SURFACE)).max(axis=2) < 14
    columns, rows = (np.flatnonzero(surface.sum(axis) > 0.5 * surface.sum(axis).max()) for axis in (0, 1))
    low, high = np.array([columns[0], rows[0]]), np.array([columns[-1], rows[-1]]) + 1
    dot = coloured(image[low[1] : high[1], low[0] : high[0]], colour, 45)
    return (np.median(dot, axis=0) - (high - low) / 2) * 1.07 * pitch.length / (high - low)[0]


@pytest.mark.parametrize("sport", Sport)
def test_a_player_on_the_far_right_corner_is_there_in_every_export(workspace, tmp_path, sport):
    pitch = Pitch.standard(sport)
    corner = np.array(pitch.landmarks()["Right corner, far"])
    box = {"left": 270.0, "top": 70.0, "width": 20.0, "height": 30.0}
    clip, run = filmed(
        workspace, tmp_path / "a.mp4", Tracks.of(frame=range(4), track=7, team=1, **box), frames=4, pitch=pitch
    )
    calibration = Calibration.fixed([[240 / pitch.length, 0, 160], [0, 70 / pitch.width, 135], [0, 0, 1]])
    save_calibration(workspace, clip.id, calibration)
    _, data = add_positions(
        workspace, Tracks.of(frame=range(4), track=7, team=1, x=corner[0], y=corner[1]), pitch=pitch
    )

    def saved(form, source=run):
        exports.export(
            workspace, source, form, path := tmp_path / f"{form}{form.suffix}", overlays=Overlays(labels=False)
        )
        return path

    for form in (ExportFormat.PARQUET, ExportFormat.SPORTSLABKIT):
        assert read_tracks(saved(form), pitch=pitch).tracks.table.select("x", "y").row(0) == pytest.approx(
            corner, abs=0.01
        )
    first_row = saved(ExportFormat.SPORTSLABKIT).read_text().splitlines()[4]
    assert list(map(float, first_row.split(","))) == [1, pitch.length, 0]
    for form in (ExportFormat.MOT, ExportFormat.SPORTSLABKIT_BOXES):
        assert calibration.to_pitch(feet(read_tracks(saved(form)).tracks.boxes()))[0] == pytest.approx(corner)
    for source in (data, run):
        image = open_video(saved(ExportFormat.VIDEO, source)).frame(2)
        assert place_on_drawn_pitch(image, palette.TEAMS[1], pitch) == pytest.approx(corner, abs=0.015 * pitch.length)
    outline = np.argwhere(image[190:330, :, 0] > 120)[:, ::-1] + (0.5, 190.5)
    foot = np.array([[(outline[:, 0].min() + outline[:, 0].max()) / 2, outline[:, 1].max()]]) / 3
    assert calibration.to_pitch(foot)[0] == pytest.approx(corner, abs=0.015 * pitch.length)


def test_the_video_holds_exactly_the_range_and_suits_a_phone(workspace, tmp_path, cli):
    filmed(workspace, tmp_path / "a.mp4", walking_boxes())
    out = tmp_path / "new" / "clip.mp4"
    assert json.loads(cli("export", "Derby", "--out", out, "--start", "0.4", "--end", "0:01", "--json").out)[
        "frames"
    ] == [10, 25]
    assert [frame_number(image) for image in open_video(out).frames()] == list(range(10, 25))
    with av.open(out) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "High")
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")


def test_a_panorama_shrinks_and_has_the_pitch_below_it(workspace, tmp_path):
    tracks = walking_boxes(2).with_columns(x=pl.lit(0), y=pl.lit(0))
    _, run = filmed(workspace, tmp_path / "a.mp4", tracks, size=(4400, 600), frames=2)
    assert exports.still(workspace, run, 1, Overlays(pitch=False)).shape == (262, 1920, 3)
    assert coloured(exports.still(workspace, run, 1, Overlays()), palette.PITCH_SURFACE, 3)[:, 1].min() > 262


@pytest.mark.parametrize(
    "overlay", [{"boxes": True}, {"labels": True}, {"trails": True}, {"lines": True}, {"truth": True}, {"track": 2}]
)
def test_each_overlay_draws_only_when_chosen(workspace, tmp_path, overlay):
    clip, run = filmed(workspace, tmp_path / "a.mp4", walking_boxes())
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Truth"), walking_boxes())
    save_calibration(workspace, clip.id, Calibration.fixed([[2.8, 0, 160], [0, 1.5, 120], [0, 0, 1]]))
    bare, drawn = (exports.still(workspace, run, 30, Overlays(**BARE | extra))[200:] for extra in ({}, overlay))
    assert np.ptp(bare, axis=(0, 1)).max() < 12
    assert (bare != drawn).any(axis=2).sum() > 200


def test_following_keeps_the_player_in_the_middle(workspace, tmp_path):
    tracks = walking_boxes().with_columns(left=pl.col("left") + 500, top=pl.lit(400))
    _, run = filmed(workspace, tmp_path / "a.mp4", tracks, size=(1280, 720), frames=4)
    outline = coloured(exports.still(workspace, run, 2, Overlays(**BARE, track=3, zoom=True)), palette.FORECAST)
    assert outline.mean(axis=0) == pytest.approx((640, 360), abs=4)
    assert np.ptp(outline[:, 1]) > 120
    everyone = coloured(exports.still(workspace, run, 2, Overlays(labels=False, zoom=True))[200:], palette.NO_TEAM)
    assert everyone[:, 0].mean() == pytest.approx(640, abs=15) and np.ptp(everyone[:, 0]) > 280


def test_the_formation_joins_team_mates_only(workspace):
    tracks = Tracks.of(frame=0, track=[1, 2, 3, 4], team=[0, 0, 1, 1], x=[-40, -10, 10, 40], y=25.0)
    _, run = add_positions(workspace, tracks)
    bare, drawn = (exports.still(workspace, run, 0, Overlays(graph=graph)) for graph in (None, "nearest"))
    columns = np.flatnonzero((bare != drawn).any(axis=(0, 2)))
    assert len(columns) > 400
    assert np.abs(columns - 640).min() > 70


def test_a_made_video_is_reused_until_something_in_it_changes(workspace, tmp_path):
    _, run = filmed(workspace, tmp_path / "a.mp4", walking_boxes())
    request = exports.VideoRequest(run=run.id, start=0, stop=3)
    exports.submit_video(workspace, request)
    drain(workspace)
    assert open_video(exports.video_path(workspace, request)).frame_count == 3
    name_player(workspace, run, 1, Player(name="Ødegaard\0", number=8))
    assert not exports.video_path(workspace, request).exists()
    assert exports.still(workspace, run, 0, Overlays()).any()


def test_tables_keep_the_clips_frame_numbers_and_text_stays_text(workspace, tmp_path, cli):
    tracks = walking_boxes().with_columns(x=pl.col("frame") / 10, y=pl.col("track"), team=pl.lit(0))
    _, run = filmed(workspace, tmp_path / "a.mp4", tracks)
    name_player(workspace, run, 1, Player(name="=1+1"))
    cli("export", tmp_path / "a.mp4", "--out", tmp_path / "t.txt", "--start", "1")
    assert (tmp_path / "t.txt").read_text().startswith("26,1,45.00,80.00")
    cli("export", "Derby", "--run", "theirs", "--out", tmp_path / "t.csv")
    table = pl.read_csv(tmp_path / "t.csv").filter(ID=1)
    assert table["Player"][0] == "'=1+1"
    assert table["Distance (m)"][0] == pytest.approx(4, abs=0.3)


def test_kloppy_reads_the_bookmarks(workspace, tmp_path):
    clip, run = add_positions(workspace, Tracks.of(frame=range(1000), track=1, x=0.0, y=0.0))
    for frame, label in ((50, "Press <high>"), (500, "Goal & more"), (990, "Outside the range")):
        add_bookmark(workspace, clip.id, Bookmark(frame=frame, label=label, note="Müller"))
    exports.export(workspace, run, ExportFormat.BOOKMARKS, tmp_path / "b.xml", 0, 900)
    codes = sportscode.load(str(tmp_path / "b.xml")).codes
    read = [(code.code, code.timestamp.total_seconds(), code.end_timestamp.total_seconds()) for code in codes]
    assert read == [("Press <high>", 0, 7), ("Goal & more", 15, 25)]
    assert codes[0].labels == {"Note": "Müller"}


@given(st.text(st.characters(codec=None)), st.text())
def test_any_words_give_well_formed_xml(code, note):
    assert len(ElementTree.fromstring(sportscode_text([Instance(0, 1, code, note)]).encode())[0]) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Nobody", "--out", "x.mp4"], "no clip called Nobody"),
        (["Derby", "--out", "x.gif"], "--format"),
        (["Derby", "--out", "x.mp4", "--run", "ours"], "It has: Theirs"),
        (["Derby", "--out", "x.mp4", "--start", "9"], "holds no frame"),
        (["Derby", "--out", "x.mp4", "--start", "nan"], "give seconds"),
        (["Derby", "--out", "x.mp4", "--overlays", "hats"], "no overlay called hats"),
        (["Derby", "--out", "x.mp4", "--player", "99"], "no track 99"),
        (["Derby", "--out", "x.csv"], "Calibrate the clip"),
        (["Derby", "--out", "x.xml"], "no bookmarks"),
        (["Derby", "--out", "a.mp4"], "one of the inputs of Derby"),
    ],
)
def test_bad_requests_say_why_and_write_nothing(workspace, tmp_path, cli, monkeypatch, arguments, cause):
    filmed(workspace, tmp_path / "a.mp4", walking_boxes(3), frames=3)
    monkeypatch.chdir(tmp_path)
    outcome = cli("export", *arguments)
    assert outcome.code == 2 and cause in outcome.err
    assert {path.name for path in tmp_path.iterdir()} == {"a.mp4", "workspace"}
