"""From the picture that a file stores to the one that a viewer should see."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc, VideoReformatter
from pydantic import BaseModel

from touchline.core.video.hdr import Transfer, tone_mapped

Size = tuple[int, int]

BT709, UNTAGGED, BT2020 = 1, 2, 9
"""Colour matrices, as a frame names them. BT.709's primaries and transfer have its matrix's number."""
_TRANSFERS: dict[int, Transfer] = {ColorTrc.ARIB_STD_B67: "hlg", ColorTrc.SMPTE2084: "pq"}
_ROTATIONS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
# Resizing to an even size leaves pixels a hair from square. Labels for such a file are in its stored pixels.
_NEARLY_SQUARE = 0.01


class Rendering(BaseModel, frozen=True):
    """Stored with a clip, so that its pictures never change under its runs. Each default does nothing."""

    rotation: int = 0
    """Degrees anticlockwise."""
    mirrored: bool = False
    """Left to right, before the rotation."""
    pixel_aspect: float = 1.0
    interlaced: bool = False
    assumed_matrix: int = UNTAGGED
    """For frames that name no colour matrix. FFmpeg reads those as BT.601."""
    hdr: Transfer | None = None

    @classmethod
    def of(cls, stream: av.VideoStream, opening: Sequence[av.VideoFrame]) -> "Rendering":
        """What the stream and its first frames ask for."""
        first = opening[0]
        rotation, mirrored = _orientation(first)
        aspect = float(stream.sample_aspect_ratio or 1)
        hdr = _TRANSFERS.get(first.color_trc)
        high_definition = max(first.width, first.height) >= 1280 or min(first.width, first.height) > 576
        matrix = UNTAGGED
        if first.colorspace == UNTAGGED and (hdr or high_definition):
            matrix = BT2020 if hdr else BT709
        return cls(
            rotation=rotation,
            mirrored=mirrored,
            pixel_aspect=aspect if abs(aspect - 1) > _NEARLY_SQUARE else 1.0,
            interlaced=any(frame.interlaced_frame for frame in opening),
            assumed_matrix=matrix,
            hdr=hdr,
        )

    @property
    def needs_rgb(self) -> bool:
        """Whether a decoded frame needs more than resizing."""
        return bool(self.rotation or self.mirrored or self.hdr)

    def size(self, frame: av.VideoFrame) -> Size:
        """Of the upright picture, in square pixels."""
        width = max(1, round(frame.width * self.pixel_aspect))
        return (frame.height, width) if self.rotation % 180 else (width, frame.height)

    def rgb(self, frame: av.VideoFrame, converter: VideoReformatter, size: Size) -> np.ndarray:
        stored = size[::-1] if self.rotation % 180 else size
        pixels = "rgb48le" if self.hdr else "rgb24"
        image: np.ndarray = converter.reformat(frame, *stored, pixels, interpolation="AREA").to_ndarray()
        if self.hdr:
            image = tone_mapped(image, self.hdr)
        if self.mirrored:
            image = cv2.flip(image, 1)
        return cv2.rotate(image, _ROTATIONS[self.rotation]) if self.rotation else np.ascontiguousarray(image)


def deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One for each, at the time of its first field. Each is made with the help of the frames before and after it."""
    for _, alike in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        graph = Graph()
        for index, frame in enumerate(alike):
            if index == 0:
                source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=frame.time_base)
                bwdif = graph.add("bwdif", "mode=send_frame:deint=interlaced")
                graph.link_nodes(source, bwdif, graph.add("buffersink")).configure()
            graph.vpush(frame)
            if index > 0:
                yield graph.vpull()
        graph.vpush(None)
        yield graph.vpull()


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """`frame.rotation` alone takes a mirror for half a turn."""
    tag = frame.side_data.get("DISPLAYMATRIX")
    if tag is None:
        return 0, False
    (a, b), (c, d) = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2].tolist()
    mirrored = a * d < b * c
    if mirrored:
        a, b = -a, -b
    return round(math.degrees(math.atan2(-b, a)) / 90) * 90 % 360, mirrored
