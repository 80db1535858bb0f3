"""Scores on AVisT as their authors report them, for reference."""

SEQUENCES = 120
PAPER = "AVisT paper (Noman et al., 2022)"
LATER = "Its authors (github.com/chenshihfang/GOT)"
SCORES = {
    "GOT-Edit": (64.45, 74.35, 59.68, LATER),
    "PiVOT-L": (62.18, 73.25, 55.46, LATER),
    "MixFormerL-22k": (55.99, 65.92, 46.34, PAPER),
    "MixFormer-22k": (53.72, 62.98, 43.02, PAPER),
    "ToMP-50": (51.60, 59.47, 38.87, PAPER),
    "STARK-ST-50": (51.11, 59.20, 39.07, PAPER),
    "KeepTrack": (49.44, 56.25, 37.75, PAPER),
    "DiMP-50": (41.91, 45.67, 25.95, PAPER),
    "SiamRPN++": (39.01, 43.48, 21.18, PAPER),
}
"""AUC, OP50, OP75 and the source."""
ATTRIBUTE_AUC = {
    "Weather Conditions": {"MixFormer-22k": 58.4, "MixFormer-1k": 54.4},
    "Imaging Effects": {"ToMP-101": 46.1},
}
"""All that the paper's text gives by attribute."""
