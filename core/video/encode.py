"""H.264 that plays in a browser and on a phone."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from touchline.core.video.rendering import BT709


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: Fraction | float,
    *,
    crf: int = 20,
    preset: str = "veryfast",
    keyframe_every: int = 15,
) -> None:
    """Encode RGB frames as MP4 at a constant rate. An odd width or height loses its last pixel."""
    rate = Fraction(fps).limit_denominator(1001)
    options = {"crf": str(crf), "preset": preset, "g": str(keyframe_every)}
    converter = VideoReformatter()
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate, options=options)
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        for index, image in enumerate(frames):
            if index == 0:
                codec.height, codec.width = (side // 2 * 2 for side in image.shape[:2])
            even = av.VideoFrame.from_ndarray(np.ascontiguousarray(image[: codec.height, : codec.width]), "rgb24")
            frame = converter.reformat(
                even, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = index, 1 / rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
