"""Speed and team shape over time."""

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.pitch.maps import thinned
from touchline.core.pitch.statistics import team_shape
from touchline.core.workspace.match import KMH, outfield
from touchline.core.workspace.roster import player_label
from touchline.dashboard.charts.match_timelines import Measure, timelines
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.match.view import MatchView

_POINTS = 400
_MEASURES = {
    "speed": "The outfield players' mean speed, and the selected player's own.",
    "width": "From the widest outfield player on one side to the widest on the other.",
    "depth": "From the deepest outfield player to the highest.",
    "compactness": "The outfield players' mean distance from their centre. Lower is tighter.",
}


def shape_panel(view: MatchView) -> None:
    sample = thinned(view.play.moves, _POINTS).with_columns(pl.col("speed") * KMH)
    shapes = team_shape(outfield(sample, view.players))
    if shapes.is_empty():
        st.caption("Team shape needs at least three outfield players of one team.")
        return
    measures = []
    for measure, meaning in _MEASURES.items():
        lines = [
            (team.name, team.colour, shapes.filter(team=number).select("frame", value=measure))
            for number, team in enumerate(view.clip.teams)
        ]
        if measure == "speed" and view.track is not None:
            own = sample.filter(track=view.track).select("frame", value="speed")
            lines.append((player_label(view.track, view.players.get(view.track)), palette.ACCENT, own))
        measures.append(Measure(measure.capitalize(), meaning, "km/h" if measure == "speed" else "m", lines))
    show_chart(timelines(measures, view.clip), "shape", view.seek)
