import io
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from builders import frame_number, numbered_video

from touchline.core.video.proxy import encode_segment, proxy_frames, proxy_size
from touchline.core.video.source import open_video
from touchline.core.video.stills import crop_jpeg, region_jpeg


def decoded(content):
    with av.open(io.BytesIO(content)) as container:
        return list(container.decode(video=0))


def from_jpeg(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize(
    "video", [{"fps": Fraction(30000, 1001)}, {"variable": True}, {"rotation": 270}, {"pixels": "yuv444p"}], ids=str
)
def test_a_segment_has_one_upright_frame_for_each_of_the_source(tmp_path, video):
    source = open_video(numbered_video(tmp_path / "clip.mp4", 45, **video))
    frames = decoded(encode_segment(proxy_frames(source, 1), source.fps))
    assert [frame_number(frame.to_ndarray(format="rgb24")) for frame in frames] == list(range(30, 45))
    assert {(frame.width, frame.height, frame.format.name) for frame in frames} == {(320, 180, "yuv420p")}
    milliseconds = [frame.pts * frame.time_base * 1000 for frame in frames]
    assert milliseconds == [index * round(1000 / source.fps) for index in range(15)]
    assert [index for index, frame in enumerate(frames) if frame.key_frame] == [0, 6, 12]


def test_each_frame_is_stamped_with_its_number_and_the_source_is_untouched(tmp_path):
    source = open_video(numbered_video(tmp_path / "clip.mp4", 45))
    frames = [frame.to_ndarray(format="gray") for frame in decoded(encode_segment(proxy_frames(source, 1), source.fps))]
    assert [(frame[-1, 4:168:8] > 128) @ 2 ** np.arange(21) for frame in frames] == list(range(30, 45))
    for frame, original in zip(list(proxy_frames(source, 0)), source.decoded(0, 45), strict=True):
        assert np.array_equal(frame.to_ndarray()[:179], original.to_ndarray()[:179])


def test_a_folder_of_odd_sized_frames_keeps_its_colours(tmp_path):
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.full((51, 75, 3), (30, 140, 200), np.uint8))
    frames = decoded(encode_segment(proxy_frames(open_video(tmp_path), 0), 25))
    assert len(frames) == 3
    assert np.abs(frames[0].to_ndarray(format="rgb24").mean(axis=(0, 1)) - (200, 140, 30)).max() < 4


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160), (6500, 1000), (7680, 4320), (16000, 400), (1080, 1921)])
def test_the_copy_keeps_its_shape_within_what_decoders_accept(size):
    width, height = proxy_size(*size)
    assert width % 2 == height % 2 == 0
    assert max(width, height) <= 4096
    assert 300_000 < width * height <= 2_400_000
    assert width / height == pytest.approx(size[0] / size[1], rel=0.01)


def test_a_region_keeps_the_pixels_of_the_source():
    image = np.zeros((100, 400, 3), np.uint8)
    image[:, ::2] = 255
    content, region = region_jpeg(image, (0.501, 0.5, 0.1, 0.9), 4000)
    assert region == pytest.approx([0.5, 0.5, 0.1025, 0.5])
    assert np.array_equal(from_jpeg(content) > 128, image[50:, 200:241] > 128)


def test_a_crop_is_centred_on_its_box_even_at_the_edge():
    image = np.full((100, 100, 3), 128, np.uint8)
    image[:20, :10] = 255
    crop = from_jpeg(crop_jpeg(image, (0, 0, 10, 20), 80, 0.5, ""))[..., 0]
    rows, columns = np.nonzero(crop > 220)
    assert (rows.mean(), columns.mean()) == pytest.approx((39.5, 39.5), abs=0.6)
    assert crop[5, 5] < 10
