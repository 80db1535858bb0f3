"""`speed`, with the peer timed on a few frames: it does the same work on each, so its rate is the same."""

from pathlib import Path

from touchline.core.bench.pipeline_speed import beside_peer
from touchline.core.bench.results import Results
from touchline.core.domain.progress import Progress

PEER_FRAMES = 10


def run(data: Path | None, progress: Progress) -> list[Results]:
    return beside_peer(data, PEER_FRAMES, progress)
