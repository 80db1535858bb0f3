"""Long footage from short, for benchmarks."""

from pathlib import Path

import av


def repeated_video(video: Path, times: int, folder: Path) -> Path:
    """The video's packets over and over, without encoding."""
    path = folder / f"{video.stem}-{times}{video.suffix}"
    with av.open(str(video)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        length = sum(packet.duration or 0 for packet in packets)
        for turn in range(times):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = (packet.pts or 0) + turn * length, (packet.dts or 0) + turn * length
                copy.time_base, copy.is_keyframe, copy.stream = packet.time_base, packet.is_keyframe, stream
                output.mux(copy)
    return path
