"""What each colour means, on every page and in every export. The hues are Okabe and Ito's colour-blind-safe set."""

TEAMS = ("#56B4E9", "#E69F00")
NO_TEAM = "#D9DEE5"
REFEREE = "#9AA3AF"
BALL = "#FFFFFF"
TRUTH = "#FFFFFF"
FORECAST = "#F0E442"
ACCENT = "#00876A"
OUTCOMES = {"match": "#009E73", "miss": "#E3CF1F", "false": "#D55E00", "switch": "#CC79A7", "ignored": "#9AA3AF"}
SERIES = ("#0072B2", "#CC79A7", "#009E73", "#D55E00", "#8C7AE6", "#B8A200", "#7F8C9A")
"""For runs, models and trackers, in the order in which they are listed."""
PITCH_SURFACE = "#1F4037"
PITCH_LINES = "#A9C7BC"


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return red, green, blue
