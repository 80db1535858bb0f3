"""The peer of the pipeline: Ultralytics' own track mode, with ByteTrack, the starter's weights and the native size."""

import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from touchline.core.detection.runtime import ultralytics
from touchline.core.detection.settings import STARTER
from touchline.core.detection.weights import load_network
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import Tracks
from touchline.core.video.source import Video

WARM_UP_FRAMES = 2


def stock_tracking(video: Video, frames: int, scratch: Path, progress: Progress) -> tuple[Tracks, float]:
    """The people in the first `frames`, and the frames a second after the model has loaded and warmed up."""
    checkpoint = scratch / "peer.pt"
    torch.save({"model": load_network(STARTER), "train_args": {}}, checkpoint)
    threads = torch.get_num_threads()
    options = {"half": True} if torch.cuda.is_available() else {}
    results = ultralytics.YOLO(checkpoint).track(
        video.path, imgsz=-(-video.width // 32) * 32, tracker="bytetrack.yaml", stream=True, verbose=False, **options
    )
    rows, start = [np.empty((0, 8))], 0.0
    for index, result in enumerate(islice(results, frames)):
        progress(index / frames, "The peer")
        if index == 0:
            torch.set_num_threads(threads)  # setting up its device takes a core from it
        if index == WARM_UP_FRAMES - 1:
            start = time.perf_counter()
        if result.boxes.id is not None:
            rows.append(np.insert(result.boxes.data.float().cpu().numpy(), 0, index, axis=1))
    rate = (frames - WARM_UP_FRAMES) / (time.perf_counter() - start)
    results.close()
    frame, left, top, right, bottom, track, score, ball = np.concatenate(rows).T
    kind = np.where(ball, Kind.BALL.value, Kind.PLAYER.value)
    boxes = {"left": left, "top": top, "width": right - left, "height": bottom - top}
    return Tracks.of(frame=frame, track=track, kind=kind, score=score, **boxes).people(), rate
