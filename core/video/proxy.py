"""The copy that a browser plays: short H.264 segments, each made on its own, with one frame for each source frame."""

import io
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from touchline.core.video.rendering import BT709
from touchline.core.video.source import Size, Video
from touchline.core.video.treatment import TreatedVideo

SEGMENT_FRAMES = 30
VERSION = 2
"""Part of the cache's key: raise it when a player could not use the earlier segments."""
_MAX_PIXELS = 3840 * 600
_MAX_SIDE = 3840
# A seek decodes from the key frame before it, so they are close together. No B-frames and no CABAC keep decoding cheap.
_X264 = {"preset": "superfast", "crf": "26", "g": "6", "x264-params": "bframes=0:cabac=0:scenecut=0"}
_FRAGMENTED = {"movflags": "empty_moov+default_base_moof+frag_keyframe", "video_track_timescale": "1000"}
_BT601, _SRGB = 6, 13
_STAMP_BITS, _WIDEST_CELL = 21, 8
_BLACK, _WHITE = 16, 235


def proxy_size(width: int, height: int) -> Size:
    """About as many pixels as 1080p, in any shape that every H.264 decoder accepts."""
    if width * height > _MAX_PIXELS or max(width, height) > _MAX_SIDE:
        scale = min(math.sqrt(1920 * 1080 / (width * height)), _MAX_SIDE / max(width, height))
        width, height = round(width * scale), round(height * scale)
    return max(2 * _STAMP_BITS, width // 2 * 2), max(2, height // 2 * 2)


def frame_milliseconds(fps: Fraction | float) -> int:
    """How long a frame lasts in the copy. Whole numbers make every time exact; the player makes up the rate."""
    return max(1, round(1000 / fps))


def segment_count(frame_count: int) -> int:
    return math.ceil(frame_count / SEGMENT_FRAMES)


def proxy_frames(video: Video, first_segment: int) -> Iterator[av.VideoFrame]:
    """Upright, stamped frames at the copy's size, from a segment's start to the end of the video."""
    start, size = first_segment * SEGMENT_FRAMES, proxy_size(video.width, video.height)
    if video.path.is_dir() or video.rendering.needs_rgb or isinstance(video, TreatedVideo):
        frames = (av.VideoFrame.from_ndarray(image, "rgb24") for image in video.frames(start, size=size))
    else:
        frames = (frame for frame in video.decoded(start, video.frame_count))
    converter = VideoReformatter()
    for number, frame in enumerate(frames, start):
        # Keeping the source's matrix saves a pass through RGB.
        matrix = Colorspace.ITU709 if frame.colorspace == BT709 else Colorspace.ITU601
        small = converter.reformat(frame, *size, "yuv420p", dst_colorspace=matrix, dst_color_range=ColorRange.MPEG)
        small.colorspace = BT709 if matrix is Colorspace.ITU709 else _BT601
        _stamp(small, number)
        yield small


def _stamp(frame: av.VideoFrame, number: int) -> None:
    """Write the number at the left of the last row, lowest bit first, for browsers that cannot time a picture."""
    frame.make_writable()  # it may be one that the decoder still predicts from
    luma = np.frombuffer(memoryview(frame.planes[0]), np.uint8).reshape(frame.height, -1)
    bits = number >> np.arange(_STAMP_BITS) & 1
    cells = np.where(bits, _WHITE, _BLACK).repeat(min(_WIDEST_CELL, frame.width // _STAMP_BITS))
    luma[-1, : len(cells)] = cells


def encode_segment(frames: Iterable[av.VideoFrame], fps: Fraction | float) -> bytes:
    """A fragmented MP4 that starts at time 0, ready for a browser's Media Source."""
    tick = Fraction(frame_milliseconds(fps), 1000)
    output = io.BytesIO()
    with av.open(output, "w", format="mp4", options=_FRAGMENTED) as container:
        stream = container.add_stream("libx264", rate=1 / tick, options=_X264)
        for index, frame in enumerate(frames):
            if index == 0:
                codec = stream.codec_context
                codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p"
                # Tagged as sRGB, so that the video has the colours of the JPEG laid over it when paused.
                codec.colorspace, codec.color_primaries, codec.color_trc = frame.colorspace, BT709, _SRGB
            frame.pts, frame.time_base, frame.duration = index, tick, 1
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return output.getvalue()
