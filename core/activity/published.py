"""The figures of Karki et al., "Pixels or Positions?" (arXiv:2511.12606), on SoccerNet-GAR's test split."""

BALANCED_ACCURACY = {"current release": (77.8, 60.9), "first release": (67.2, 58.1)}
"""Tracking, then video. The two releases have different labels, and cannot be compared."""
RECALL = {
    "GOAL": (73.3, 16.7),
    "HIGH PASS": (83.3, 41.7),
    "OUT": (94.2, 75.8),
    "TACKLE": (54.0, 32.2),
    "HEADER": (65.2, 66.3),
}
"""Of the current release, as a third party's summary of the paper gives them. It has no others."""
