"""Opening a video file, and nothing that it points to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from touchline.core.domain.errors import InputError
from touchline.core.video.images import MAX_FRAME_PIXELS

# Playlist formats are left out: they would make FFmpeg open other files, or other hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,ogg,dv,h264,hevc"
_DECODER_LIMIT = {"max_pixels": str(MAX_FRAME_PIXELS)}


@contextmanager
def video_stream(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file", **_DECODER_LIMIT}
    try:
        with av.open(str(path.absolute()), options=options) as container:
            if not container.streams.video:
                raise InputError(path, "the file has no video stream.")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise InputError(path, "its video is in a format that cannot be decoded. Convert it to H.264.")
            stream.codec_context.options = dict(_DECODER_LIMIT)
            yield container, stream
    except av.FFmpegError as error:
        raise InputError(path, "this is not a readable video. It may be cut short, or another kind of file.") from error
