"""What a file's tags say about its picture, and what stays as it was for clips that were added without heeding them."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from builders import numbered_frame
from odd_videos import encoded, field_coded, numbered

from touchline.core.tracking.observe import Survey
from touchline.core.video.proxy import encode_segment, proxy_frames
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video, clip_video

GRASS = (60, 140, 60)


def pictures(workspace, path):
    """Frame 1 of the clip, and of its playback copy."""
    video = clip_video(workspace, add_video(workspace, open_video(path), name=path.stem))
    with av.open(io.BytesIO(encode_segment(proxy_frames(video, 0), video.fps))) as copy:
        return video.frame(1), list(copy.decode(video=0))[1].to_ndarray(format="rgb24")


def flat_video(path, rgb, weights, size=(64, 48), **tags):
    """Ten-bit, in one colour given from 0 to 1. `weights` are the matrix's shares of red and blue in luma."""
    (red, green, blue), (kr, kb) = rgb, weights
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    levels = 64 + 876 * luma, 512 + 448 * (blue - luma) / (1 - kb), 512 + 448 * (red - luma) / (1 - kr)
    frames = [av.VideoFrame(*size, "yuv420p10le") for _ in range(3)]
    for frame in frames:
        for plane, level in zip(frame.planes, levels, strict=True):
            plane.update(np.full(plane.buffer_size // 2, round(level), np.uint16).tobytes())

    def prepare(stream):
        for name, value in {"pix_fmt": "yuv420p10le", **tags}.items():
            setattr(stream.codec_context, name, value)

    return encoded(path, frames, prepare=prepare)


def wide_pixels(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", [None, "hflip", "vflip"])
def test_a_mirror_tag_goes_with_any_rotation(workspace, tmp_path, rotation, flip):
    image = numbered_frame(3, 160, 96)
    flips = {flip: True} if flip else {}
    path = encoded(tmp_path / "a.mp4", [image] * 3, prepare=lambda s: s.set_display_rotation(rotation, **flips))
    upright = {None: np.asarray, "hflip": np.fliplr, "vflip": np.flipud}[flip](np.rot90(image, rotation // 90))
    for picture in pictures(workspace, path):
        assert np.abs(picture.astype(int) - upright).mean() < 5


@pytest.mark.parametrize(("rotation", "shape"), [(0, (180, 320)), (90, (320, 180))])
def test_wide_pixels_are_made_square(workspace, tmp_path, rotation, shape):
    def prepare(stream):
        wide_pixels(stream)
        stream.set_display_rotation(rotation)

    path = encoded(tmp_path / "a.mp4", [numbered_frame(1, 240, 180)] * 3, prepare=prepare)
    assert [picture.shape[:2] for picture in pictures(workspace, path)] == [shape, shape]


@pytest.mark.parametrize(("size", "weights"), [((1280, 720), (0.2126, 0.0722)), ((720, 576), (0.299, 0.114))])
def test_an_untagged_video_has_the_colours_usual_for_its_size(workspace, tmp_path, size, weights):
    for picture in pictures(workspace, flat_video(tmp_path / "a.mp4", np.divide(GRASS, 255), weights, size)):
        assert picture[9, 9].tolist() == pytest.approx(GRASS, abs=4)


# The grass in BT.2020, with white at 203 nits; then a grey of 400 nits and one of 1,000.
@pytest.mark.parametrize(
    ("transfer", "signals"),
    [
        (18, [(0.3647, 0.4957, 0.2827), [0.873] * 3, [1.0] * 3]),
        (16, [(0.3735, 0.4408, 0.3223), [0.653] * 3, [0.752] * 3]),
    ],
    ids=["HLG", "PQ"],
)
def test_hdr_is_tone_mapped(workspace, tmp_path, transfer, signals):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    grass, bright, brightest = (
        pictures(workspace, flat_video(tmp_path / f"{index}.mp4", signal, (0.2627, 0.0593), **tags))
        for index, signal in enumerate(signals)
    )
    for picture in grass:
        assert picture[9, 9].tolist() == pytest.approx(GRASS, abs=6)
    assert 235 < bright[0].mean() < brightest[0].mean()


def test_interlaced_motion_is_not_combed(workspace, tmp_path):
    images = np.zeros((20, 96, 320, 3), np.uint8)
    for number, image in enumerate(images):
        for field in (0, 1):
            left = 16 * number + 8 * field
            image[field::2, left : left + 24] = 255
    path = encoded(tmp_path / "a.ts", images, options={"flags": "+ildct+ilme", "x264-params": "tff=1", "crf": "10"})
    video = open_video(path)
    frames = list(video.frames())
    assert all(np.array_equal(video.frame(index), frame) for index, frame in enumerate(frames))
    white = frames[5][..., 1] > 128
    assert (white == white[0]).all()
    assert white[0].sum() == 24
    assert np.abs(np.diff(pictures(workspace, path)[1].astype(int), axis=0)).mean() < 2


def as_first_released(workspace, path, size, fps, frame_count, rotation=0):
    """The clip that release 1 stored for this file."""
    clip, index = add_video(workspace, open_video(path), name="Old", sequence=path.stem), io.BytesIO()
    timestamps = open_video(path).timestamps[0] + np.arange(frame_count) / fps
    np.savez(index, timestamps=timestamps, fps=(fps, 1), rotation=rotation, seekable=True)
    workspace.documents.write(clip.id, "frame-index", index.getvalue())
    clip = workspace.update_clip(clip.id, width=size[0], height=size[1], fps=fps, frame_count=frame_count)
    return clip_video(workspace, clip)


def test_an_older_clip_keeps_the_picture_that_its_runs_were_made_on(workspace, tmp_path):
    def prepare(stream):
        wide_pixels(stream)
        stream.set_display_rotation(0, hflip=True)

    path = numbered(tmp_path / "a.mp4", range(5), prepare=prepare)
    old = as_first_released(workspace, path, (320, 180), 25, 5, rotation=180)
    assert np.abs(old.frame(3).astype(int) - np.rot90(numbered_frame(3), 2)).mean() < 5
    assert Survey(old).key() != Survey(open_video(path)).key()


@pytest.mark.parametrize("misread", [True, False])
def test_adding_an_older_clip_again_says_if_it_was_misread(workspace, cli, tmp_path, misread):
    path = numbered(tmp_path / "a.mp4", range(5), prepare=wide_pixels if misread else lambda stream: None)
    as_first_released(workspace, path, (320, 180), 25, 5)
    assert ("delete the clip and add it again" in cli("add", path).err) == misread
    assert [clip.width for clip in workspace.clips()] == [320]


def test_an_older_field_coded_clip_keeps_a_number_for_each_field(workspace, tmp_path):
    old = as_first_released(workspace, field_coded(tmp_path / "a.MTS", 20), (16, 32), 50, 40)
    greys = [int(frame[0, 0, 0]) for frame in old.frames()]
    assert greys[::2] == greys[1::2] == sorted(set(greys))
    assert old.frame(31)[0, 0, 0] == greys[31]
