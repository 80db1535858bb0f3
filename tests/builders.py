"""Small inputs for tests."""

from fractions import Fraction

import av
import numpy as np

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.tracks import Tracks

BITS = 10


def numbered_frame(number, width=320, height=180):
    """The top third holds the number as black and white stripes, lowest bit first."""
    image = np.full((height, width, 3), (40, 120, 60), np.uint8)
    image[: height // 3] = 255 * (number >> (np.arange(width) * BITS // width) & 1)[:, None]
    return image


def frame_number(image):
    height, width = image.shape[:2]
    stripes = image[height // 6, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1] > 128
    return int(stripes @ (1 << np.arange(BITS)))


def numbered_video(
    path,
    frames=40,
    size=(320, 180),
    fps=25,
    codec="libx264",
    pixels="yuv420p",
    rotation=0,
    variable=False,
    faststart=False,
):
    """A video whose frames carry their numbers, upright once its rotation tag is applied. H.264 gets B-frames."""
    options = {"libx264": {"bf": "3", "g": "12"}, "libx265": {"x265-params": "log-level=none:keyint=12"}}.get(codec, {})
    with av.open(str(path), "w", options={"movflags": "+faststart"} if faststart else {}) as container:
        stream = container.add_stream(codec, rate=Fraction(fps), options=options)
        encoder = stream.codec_context
        encoder.width, encoder.height = size[::-1] if rotation % 180 else size
        encoder.pix_fmt = pixels
        if rotation:
            stream.set_display_rotation(rotation)
        ticks = np.cumsum(np.random.default_rng(0).integers(1, 4, frames)) if variable else np.arange(frames)
        for number in range(frames):
            stored = np.ascontiguousarray(np.rot90(numbered_frame(number, *size), -rotation // 90))
            frame = av.VideoFrame.from_ndarray(stored, "rgb24")
            frame.pts, frame.time_base = int(ticks[number] - ticks[0]), 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def walking_boxes(frames=40, players=3):
    """Players 1, 2, ... walking to the right in a 320x180 picture."""
    frame, player = np.indices((frames, players)).reshape(2, -1)
    return Tracks.of(frame=frame, track=player + 1, left=20.0 + 60 * player + frame, top=80.0, width=20.0, height=50.0)


def add_positions(workspace, tracks, fps=25.0, roster=None, **details):
    """A clip without video, and its run."""
    clip = workspace.add_clip(Clip(**{"name": "Positions", "fps": fps, "frame_count": tracks.frame_count} | details))
    run = Run(clip=clip.id, origin=Origin.TRUTH, name="Tracking data", roster=roster or {})
    return clip, workspace.add_run(run, tracks)
