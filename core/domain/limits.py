"""Input past these limits is refused. Each is well above what a real match brings."""

MAX_FRAME_SIDE = 16_384
MAX_FRAMES = 2_000_000
MAX_ROWS = 30_000_000
MAX_TRACKS = 200_000
MAX_TEXT_BYTES = 2 * 2**30
MAX_UPLOAD_MB = 2_048
MAX_SHARE_OUTSIDE = 0.1
"""Of a file's boxes, outside the picture. With more, it belongs to other footage."""
