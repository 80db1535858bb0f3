import struct
import zlib
from fractions import Fraction

import av
import cv2
import pytest
from builders import frame_number, numbered_frame, numbered_video

from touchline.core.domain.errors import InputError
from touchline.core.video.encode import write_video
from touchline.core.video.source import fingerprint, open_video

KINDS = {
    "b-frames.mp4": {},
    "ntsc.mp4": {"fps": Fraction(30000, 1001)},
    "hevc.mp4": {"codec": "libx265"},
    "mp4v.mp4": {"codec": "mpeg4"},
    "odd 444.mp4": {"pixels": "yuv444p", "size": (321, 181)},
    "ten-bit.mp4": {"pixels": "yuv420p10le"},
    "phone.mov": {"rotation": 270, "variable": True},
    "turned.mp4": {"rotation": 90},
    "試合 матч.mkv": {},
    "camcorder.ts": {},
    "old.avi": {},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_has_its_own_number_in_order_and_after_a_seek(tmp_path, name):
    video = open_video(numbered_video(tmp_path / name, **KINDS[name]))
    assert (video.width, video.height) == KINDS[name].get("size", (320, 180))
    assert [frame_number(frame) for frame in video.frames()] == list(range(40))
    assert [frame_number(video.frame(index)) for index in (39, 1, 11, 12, 13, 30)] == [39, 1, 11, 12, 13, 30]
    assert [frame_number(frame) for frame in video.frames(5, 20, 7, size=(160, 90))] == [5, 12, 19]


def test_the_rate_stays_a_fraction(tmp_path):
    write_video(tmp_path / "a.mp4", map(numbered_frame, range(30)), 30000 / 1001)
    assert open_video(tmp_path / "a.mp4").fps == Fraction(30000, 1001)


def test_a_folder_is_read_in_counting_order(tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), numbered_frame(number))
    assert [frame_number(frame) for frame in open_video(tmp_path).frames()] == list(range(12))


def test_frames_are_counted_where_the_header_overstates_them(tmp_path):
    path = numbered_video(tmp_path / "a.avi", codec="mpeg4")
    content = bytearray(path.read_bytes())
    length = content.index(b"strh") + 40
    content[length : length + 4] = (500).to_bytes(4, "little")
    path.write_bytes(content)
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == 500
    assert open_video(path).frame_count == 40


@pytest.mark.parametrize("faststart", [False, True])
def test_a_truncated_video_is_refused(tmp_path, faststart):
    path = numbered_video(tmp_path / "a.mp4", frames=200, faststart=faststart)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        open_video(path)


def test_a_playlist_cannot_stand_in_for_another_file(tmp_path):
    numbered_video(tmp_path / "secret.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile secret.mp4\n")
    with pytest.raises(InputError, match="not a readable video"):
        open_video(tmp_path / "a.mp4")


@pytest.mark.parametrize("size", [(20_000, 6), (9_500, 9_500), (16_385, 16_385)])
@pytest.mark.parametrize("place", [1, 2])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, size, place):
    for number in (1, 2):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered_frame(0))
    # Only the header says so: decoding would find the picture unreadable instead.
    content = bytearray((tmp_path / "1.png").read_bytes())
    content[16:24] = struct.pack(">II", *size)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / f"{place}.png").write_bytes(content)
    with pytest.raises(InputError, match=rf"{place}\.png.*limit"):
        list(open_video(tmp_path).frames())


def test_a_video_past_the_size_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="20000x16; the limit"):
        open_video(numbered_video(tmp_path / "a.mkv", 1, (20_000, 16), codec="ffv1"))


def test_a_fingerprint_follows_content_not_place(tmp_path):
    path = numbered_video(tmp_path / "a.mp4")
    before = fingerprint(path)
    assert fingerprint(path.rename(tmp_path / "b.mp4")) == before
    assert fingerprint(numbered_video(path, frames=41)) != before
