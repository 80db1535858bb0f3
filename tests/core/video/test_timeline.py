"""Gaps, joins, damage and fields: each frame keeps one number and one picture, however it is reached."""

import json

import numpy as np
import pytest
from builders import frame_number, numbered_frame
from odd_videos import encoded, field_coded, joined, numbered, packet_places, spoil

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.movement import movement
from touchline.core.video import decoding
from touchline.core.video.proxy import proxy_frames
from touchline.core.video.source import Reader, open_video
from touchline.core.workspace.footage import add_video, clip_video, frame_times, video_notes


def stored(workspace, path):
    """The video as a clip gives it back."""
    return clip_video(workspace, add_video(workspace, open_video(path), name=path.stem))


def agreed_frames(video):
    """Its frames in order, once every seek has given the same pixels."""
    frames, reader = list(video.frames()), Reader(video)
    assert len(frames) == video.frame_count
    assert [index for index, frame in enumerate(frames) if not np.array_equal(video.frame(index), frame)] == []
    assert all(np.array_equal(reader.frame(index), frames[index]) for index in (20, 27, 3, video.frame_count - 1))
    return frames


def agreed_numbers(video):
    numbers = [frame_number(frame) for frame in agreed_frames(video)]
    assert [frame_number(frame.to_ndarray(format="rgb24")) for frame in proxy_frames(video, 1)] == numbers[30:]
    return numbers


@pytest.mark.parametrize("name", ["gap.ts", "gap.mp4", "gap.mkv"])
@pytest.mark.parametrize("missing", [10, 15_000])
def test_a_gap_leaves_the_rate_alone_and_is_noted(workspace, tmp_path, name, missing):
    video = stored(workspace, numbered(tmp_path / name, range(60), [n + missing * (n >= 30) for n in range(60)]))
    assert (video.fps, agreed_numbers(video)) == (25, list(range(60)))
    assert video.notes == (f"About {missing / 25:.1f} s of the video are missing, at 0:01.2.",)


@pytest.mark.parametrize(
    ("name", "details"),
    [("a.ts", {}), ("a.ts", {"first_starts_at": 20_000}), ("a.mpg", {"codec": "mpeg2video"})],
    ids=["same start", "earlier start", "program stream"],
)
def test_joined_recordings_seek_like_any_other(workspace, tmp_path, monkeypatch, name, details):
    video = stored(workspace, joined(tmp_path / name, **details))
    assert (video.fps, agreed_numbers(video)) == (25, list(range(60)))
    assert video.notes == ("The video's clock starts again at 0:01.2, as where recordings are joined.",)

    decoded, decode = [], decoding.decode
    monkeypatch.setattr(decoding, "decode", lambda *given: (decoded.append(1) or one for one in decode(*given)))
    assert frame_number(video.frame(58)) == 58
    assert len(decoded) < 59


@pytest.mark.parametrize("kind", ["gap", "join"])
def test_nothing_is_measured_across_a_gap_or_a_join(workspace, tmp_path, kind):
    path = tmp_path / "a.ts"
    joined(path) if kind == "join" else numbered(path, range(60), [n + 15_000 * (n >= 30) for n in range(60)])
    clip = add_video(workspace, open_video(path), name="a")
    # One player stands half a metre further on afterwards. Another is seen only on the two frames at the gap.
    frames = np.r_[np.arange(60), 29, 30]
    tracks = Tracks.of(frame=frames, track=np.r_[[1] * 60, 2, 2], x=0.5 * (frames >= 30), y=0.0)
    moves = movement(tracks, Pitch.standard(Sport.SOCCER), frame_times(workspace, clip))
    assert moves["speed"].max() == pytest.approx(0, abs=1e-6)
    assert moves["seconds"].sum() == pytest.approx(62 / 25)


@pytest.mark.parametrize("lost", [13, 58])
def test_a_lost_picture_is_replaced_by_the_one_before(workspace, tmp_path, lost):
    path = numbered(tmp_path / "a.mp4", range(60), options={"x264-params": "b-adapt=0:b-pyramid=0:scenecut=0"})
    video = stored(workspace, spoil(path, lost))
    assert agreed_numbers(video) == [number - (number == lost) for number in range(60)]
    assert video.notes[0].startswith(f"The video is damaged at 0:0{lost / 25:.1f}.")


@pytest.mark.parametrize(("name", "lost"), [("a.avi", 30), ("a.ts", 24)])
def test_frames_keep_their_numbers_where_a_pictures_time_is_lost_with_it(workspace, tmp_path, name, lost):
    grain = np.random.default_rng(0).integers(0, 60, (180, 420, 3), np.uint8)
    images = [numbered_frame(n) // 4 * 3 + grain[:, n : n + 320] for n in range(60)]
    path = encoded(tmp_path / name, images, options={"x264-params": "scenecut=0"})
    video = stored(workspace, spoil(path, lost))
    assert agreed_numbers(video)[36:] == list(range(36, 60))


def test_a_camcorders_raw_dv_is_read(tmp_path):
    images = [np.full((576, 720, 3), 40 * n, np.uint8) for n in range(5)]
    video = open_video(encoded(tmp_path / "a.dv", images, codec="dvvideo", options={"bf": "0"}))
    assert [frame.mean() for frame in video.frames()] == pytest.approx([0, 40, 80, 120, 160], abs=3)


@pytest.mark.parametrize("key_frame", [0, 24])
def test_a_lost_key_frame_costs_no_frame_its_number(workspace, tmp_path, key_frame):
    path = numbered(tmp_path / "a.mp4", range(60), options={"x264-params": "scenecut=0"})
    video = stored(workspace, spoil(path, key_frame))
    assert agreed_numbers(video)[key_frame + 12 :] == list(range(key_frame + 12, 60))
    assert "damaged" in video.notes[0]


def test_a_broadcast_with_a_piece_cut_out_is_added_with_a_note(workspace, cli, open_page, tmp_path):
    grain = np.random.default_rng(0).integers(0, 60, (180, 420, 3), np.uint8)
    images = [numbered_frame(n) // 4 * 3 + grain[:, n : n + 320] for n in range(100)]
    path = encoded(tmp_path / "cut.ts", images, options={"bf": "0", "x264-params": "scenecut=0"})
    places, content = packet_places(path), path.read_bytes()
    path.write_bytes(content[: places[30][0]] + content[places[55][0] :])

    added = json.loads(cli("add", path, "--json").out)
    (clip,) = workspace.clips()
    assert (clip.fps, clip.frame_count) == (25, 75)
    assert agreed_numbers(clip_video(workspace, clip))[35:] == list(range(60, 100))
    note = "About 1.0 s of the video are missing, at 0:01.2."
    assert video_notes(workspace, clip)[0] == note
    assert note in added["notes"][0]
    assert any("of the video are missing" in caption.value for caption in open_page("library").caption)


@pytest.mark.parametrize("second_fields_timed", [True, False])
def test_two_fields_are_one_frame(workspace, tmp_path, second_fields_timed):
    video = stored(workspace, field_coded(tmp_path / "camcorder.MTS", 40, second_fields_timed))
    assert (video.fps, video.frame_count, video.notes) == (25, 40, ())
    greys = [frame.mean() for frame in agreed_frames(video)]
    assert greys == pytest.approx((30 + 4 * np.arange(40) - 16) * 255 / 219, abs=2)


def test_a_file_without_its_end_says_so(tmp_path):
    path = numbered(tmp_path / "a.mkv", range(100), options={"bf": "0"})
    assert open_video(path).notes == ()
    path.write_bytes(path.read_bytes()[: packet_places(path)[51][0]])
    assert open_video(path).notes == ("The file is said to last 0:04.0, but its pictures end at 0:02.0.",)


def test_a_sound_video_has_no_notes_and_keeps_its_own_rate(tmp_path):
    video = open_video(numbered(tmp_path / "a.ts", range(30)), fps=60)
    assert (video.fps, video.notes) == (25, ())
