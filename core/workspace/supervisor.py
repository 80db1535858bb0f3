"""Keeps one worker process alive for each GPU (or one for the CPU), and one for media."""

import os
import shutil
import subprocess
import sys
import threading
import time

from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.store import Workspace


def visible_gpus() -> list[str]:
    """Asked of the driver, since importing torch would hold up the server's start."""
    if not shutil.which("nvidia-smi"):
        return []
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in chosen.split(",") if gpu not in ("", "-1")]
    listing = subprocess.run(
        ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True
    )
    return listing.stdout.split() if listing.returncode == 0 else []


def start_workers(workspace: Workspace) -> None:
    """Each worker sees only its own GPU. They end when this process does."""
    gpus = visible_gpus()
    workers = [(Lane.DEVICE, f"device-{n}", {"CUDA_VISIBLE_DEVICES": gpu}) for n, gpu in enumerate(gpus)]
    workers = workers or [(Lane.DEVICE, "device-0", {})]
    for worker in [*workers, (Lane.MEDIA, "media", {})]:
        threading.Thread(target=_keep_alive, args=(workspace, *worker), daemon=True).start()


def _keep_alive(workspace: Workspace, lane: Lane, name: str, environment: dict[str, str]) -> None:
    command = [sys.executable, "-P", "-m", "touchline.core.workspace.worker", str(workspace.root), lane, name]
    while True:
        # Its own session keeps Ctrl+C from reaching the worker as a traceback.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, env=os.environ | environment, start_new_session=True
        ) as worker:
            worker.wait()
        time.sleep(1)
