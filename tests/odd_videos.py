"""Videos as cameras, recorders and accidents leave them."""

from fractions import Fraction

import av
import numpy as np
from builders import numbered_frame


def encoded(path, images, times=None, codec="libx264", options=None, prepare=lambda stream: None):
    """`images` are RGB arrays or frames, and `times` are in frames at 25 a second. `prepare` sets the stream's tags."""
    frames = [av.VideoFrame.from_ndarray(one, "rgb24") if isinstance(one, np.ndarray) else one for one in images]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, options={"g": "12", "bf": "2"} | (options or {}))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frames[0].width, frames[0].height, "yuv420p"
        prepare(stream)
        for frame, time in zip(frames, times or range(len(frames)), strict=True):
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(path, numbers, times=None, **details):
    return encoded(path, [numbered_frame(number) for number in numbers], times, **details)


def joined(path, first_starts_at=0, **details):
    """Frames 0 to 29, then a recording of 30 to 59 whose clock starts from nothing."""
    first = numbered(path, range(30), range(first_starts_at, first_starts_at + 30), **details).read_bytes()
    path.write_bytes(first + numbered(path, range(30, 60), **details).read_bytes())
    return path


def packet_places(path):
    """Each frame's first byte and size, in the order shown."""
    with av.open(str(path)) as container:
        packets = [(packet.pts, packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]
    return [place for _, *place in sorted(packets)]


def spoil(path, frame):
    position, size = packet_places(path)[frame]
    content = bytearray(path.read_bytes())
    content[position : position + size] = b"\xff" * size
    path.write_bytes(content)
    return path


def field_coded(path, frames, second_fields_timed=True):
    """H.264 with a packet for each field, which x264 cannot write. Frame n's first field has the luma 30 + 4n."""
    with av.open(str(path), "w", format="mpegts") as container:
        stream = container.add_mux_stream("h264", rate=25, width=16, height=32)
        for number in range(frames):
            first, second = _field(number, False, 30 + 4 * number), _field(number, True, 32 + 4 * number)
            for half, content in enumerate([first, second] if second_fields_timed else [first + second]):
                packet = av.Packet(content)
                packet.stream, packet.time_base = stream, Fraction(1, 50)
                packet.pts = packet.dts = 2 * number + half
                container.mux(packet)
    return path


def _field(number, bottom, luma):
    """One macroblock of raw samples. Every tenth frame starts with an IDR field and the parameter sets."""
    idr = number % 10 == 0 and not bottom
    header = _ue(0) + _ue(7) + _ue(0) + f"{number % 10:04b}1{bottom:b}" + (_ue(number) + "00" if idr else "0") + _ue(0)
    picture = _bytes(header + _ue(25)) + bytes([luma] * 256 + [128] * 128) + b"\x80"
    sequence = f"{77:08b}{0:08b}{30:08b}" + _ue(0) * 2 + _ue(2) + _ue(1) + "0" + _ue(0) * 2 + "00100" + "1"
    parameters = _ue(0) * 2 + "00" + _ue(0) * 3 + "000" + _ue(0) * 3 + "000" + "1"
    units = (
        [b"\x67" + _bytes(sequence), b"\x68" + _bytes(parameters), b"\x65" + picture] if idr else [b"\x61" + picture]
    )
    return b"".join(b"\0\0\0\1" + unit for unit in [b"\x09\x10", *units])


def _ue(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def _bytes(bits):
    return np.packbits([int(bit) for bit in bits]).tobytes()
