"""What each number means, in a sentence that can be shown beside it."""

MEANINGS = {
    "HOTA": "Finding people and keeping their identities, in equal parts: the geometric mean of DetA and AssA, "
    "averaged over 19 thresholds. Higher is better.",
    "DetA": "Detection accuracy: matched boxes as a share of matched, missed and false boxes.",
    "AssA": "Association accuracy: how much of its life a true track shares with the predicted ID that it matches.",
    "LocA": "Localisation accuracy: the mean similarity of the boxes that HOTA matches.",
    "MOTA": "100 minus misses, false boxes and ID switches as a percentage of true boxes. It can be negative.",
    "MOTP": "The mean similarity of matched boxes.",
    "IDF1": "The share of boxes that are right when each true track may keep only one predicted ID.",
    "IDSW": "ID switches: times that a true track is matched to another ID than the last time.",
    "Frag": "Fragmentations: times that a true track is picked up again after being lost.",
    "MT": "Mostly tracked: true tracks matched in over 80% of their frames.",
    "ML": "Mostly lost: true tracks matched in under 20% of their frames.",
    "FN": "True boxes that no predicted box matches.",
    "FP": "Predicted boxes that match no true box.",
    "GT_Dets": "True boxes that the scores rest on.",
    "mAP50": "The area under the precision-recall curve when a match needs an IoU of 0.5.",
    "mAP50_95": "The same area, averaged over IoU thresholds from 0.5 to 0.95.",
}
MATCHING = (
    "IoU compares boxes by overlap, as the benchmarks do. Centre matching uses 1 minus the distance between centres "
    "over the true box's diagonal, for labels that are drawn looser or tighter than the tracker's boxes. "
    "Either way a match needs 0.5."
)
