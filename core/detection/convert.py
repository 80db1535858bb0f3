"""Converts a model for OpenVINO. It runs as a process of its own, so that torch's memory goes when it is done."""

import sys
import warnings
from pathlib import Path

import torch

from touchline.core.detection.cpu import GRAPH_FILE, REFUSED, ov
from touchline.core.detection.graph import Graph
from touchline.core.domain.errors import InputError


def convert(path: Path, folder: Path) -> None:
    graph = Graph(path)
    example = torch.zeros((256, 320, 3), dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(graph, example, check_trace=False)
        model = ov.convert_model(traced, example_input=example, input=[([-1, -1, 3], ov.Type.u8)])
    model.set_rt_info(" ".join(map(str, graph.strides)), "strides")
    ov.save_model(model, folder / GRAPH_FILE, compress_to_fp16=False)


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except InputError as error:
        print(error.cause)
        sys.exit(REFUSED)
