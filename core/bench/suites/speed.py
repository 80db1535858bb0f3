"""The default pipeline beside Ultralytics' track mode, both on whole clips. The peer takes a quarter of an hour."""

from pathlib import Path

from touchline.core.bench.pipeline_speed import beside_peer
from touchline.core.bench.results import Results
from touchline.core.domain.progress import Progress


def run(data: Path | None, progress: Progress) -> list[Results]:
    return beside_peer(data, None, progress)
