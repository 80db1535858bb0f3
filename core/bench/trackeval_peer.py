"""TrackEval, run as its users run it: the reference for our tracking scores and for their speed."""

import contextlib
import io
from pathlib import Path

import numpy as np

_RENAMED = {"TP": "CLR_TP", "FP": "CLR_FP", "FN": "CLR_FN"}
_SCORES = ("HOTA", "DetA", "AssA", "LocA", "DetRe", "DetPr", "AssRe", "AssPr", "MOTA", "MOTP", "IDF1", "IDP", "IDR")
_COUNTS = (
    "IDSW",
    "Frag",
    "MT",
    "PT",
    "ML",
    "FP",
    "FN",
    "TP",
    "IDTP",
    "IDFP",
    "IDFN",
    "Dets",
    "GT_Dets",
    "IDs",
    "GT_IDs",
)


def trackeval_scores(
    truth: Path, results: Path, lengths: dict[str, int], distractors: bool
) -> dict[str, dict[str, float]]:
    """By sequence and as "combined", in our units. The files are `<truth>/<name>.txt` and `<results>/<name>.txt`."""
    import trackeval

    quiet = {"PRINT_CONFIG": False}
    unwanted = "PRINT_RESULTS", "TIME_PROGRESS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"
    dataset = {
        "GT_FOLDER": str(truth),
        "GT_LOC_FORMAT": "{gt_folder}/{seq}.txt",
        "TRACKERS_FOLDER": str(results.parent),
        "TRACKERS_TO_EVAL": [results.name],
        "TRACKER_SUB_FOLDER": "",
        "SKIP_SPLIT_FOL": True,
        "SEQ_INFO": dict(lengths),
        "DO_PREPROC": distractors,
    }
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator = trackeval.Evaluator(quiet | dict.fromkeys(unwanted, False) | {"LOG_ON_ERROR": None})
        metrics = [
            trackeval.metrics.HOTA(),
            trackeval.metrics.CLEAR(dict(quiet)),
            trackeval.metrics.Identity(dict(quiet)),
        ]
        output, _ = evaluator.evaluate([trackeval.datasets.MotChallenge2DBox(quiet | dataset)], metrics)
    scores = {}
    for name, by_class in output["MotChallenge2DBox"][results.name].items():
        values = {key: value for family in by_class["pedestrian"].values() for key, value in family.items()}
        row = {key: 100 * float(np.mean(values[key])) for key in _SCORES}
        scores[name.replace("COMBINED_SEQ", "combined")] = row | {k: int(values[_RENAMED.get(k, k)]) for k in _COUNTS}
    return scores
