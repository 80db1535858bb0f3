"""Keeps one worker process alive for each GPU (or one for the CPU), and one for each other lane."""

import os
import subprocess
import sys
import threading
import time

from touchline.core.detection.devices import cores, visible_gpus
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.store import Workspace

JOBS_ON_A_CLUSTER = 4


def start_workers(workspace: Workspace, ray_address: str | None = None) -> None:
    """Each worker sees only its own GPU. They end when this process does.

    With `ray_address`, the device workers only hand their jobs to that cluster, several at a time.
    """
    environments: list[dict[str, str]] = [{}]
    if ray_address:
        environments *= JOBS_ON_A_CLUSTER
    elif gpus := visible_gpus():
        share = str(max(1, cores() // len(gpus)))
        environments = [{"CUDA_VISIBLE_DEVICES": gpu, "OMP_NUM_THREADS": share} for gpu in gpus]
    cluster = [ray_address] if ray_address else []
    workers = [([Lane.DEVICE, f"device-{n}", *cluster], given) for n, given in enumerate(environments)]
    workers += [([lane, lane], {}) for lane in Lane if lane is not Lane.DEVICE]
    for worker in workers:
        threading.Thread(target=_keep_alive, args=(workspace, *worker), daemon=True).start()


def _keep_alive(workspace: Workspace, arguments: list[str], environment: dict[str, str]) -> None:
    command = [sys.executable, "-P", "-m", "touchline.core.workspace.worker", str(workspace.root), *arguments]
    environment = {**os.environ, "YOLO_CONFIG_DIR": str(workspace.cache("ultralytics")), **environment}
    while True:
        # Linux shares the cores between sessions first, so in ours the worker's niceness counts only against our pages.
        # In a process group of its own, Ctrl+C does not reach it as a traceback.
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, process_group=0) as worker:
            worker.wait()
        time.sleep(1)
