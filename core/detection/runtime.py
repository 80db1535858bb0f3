"""Imports Ultralytics so that it installs nothing, contacts nobody and unpickles no code. Import this before it."""

import os
import tempfile

import cv2
import torch

if "YOLO_CONFIG_DIR" not in os.environ:
    _config = tempfile.TemporaryDirectory(prefix="touchline-")
    os.environ["YOLO_CONFIG_DIR"] = _config.name
os.environ.update(YOLO_AUTOINSTALL="0", YOLO_OFFLINE="1", YOLO_VERBOSE="0", ULTRALYTICS_SAFE_LOAD="1")

_threads = os.environ.get("OMP_NUM_THREADS"), torch.get_num_threads(), cv2.getNumThreads()

import ultralytics  # noqa: E402

# The import drops this process, and any that it starts, to one thread.
if _threads[0] is None:
    os.environ.pop("OMP_NUM_THREADS", None)
torch.set_num_threads(_threads[1])
cv2.setNumThreads(_threads[2])

__all__ = ["ultralytics"]
