"""From boxes to metres."""

import polars as pl

from touchline.core.domain.boxes import centres, feet
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.sport import View
from touchline.core.domain.tracks import Tracks


def locate(tracks: Tracks, calibration: Calibration, view: View) -> Tracks:
    """Give each box its place on the ground: the centre seen from above, else the feet. Null where hold was lost."""
    anchor = centres if view is View.TOP else feet
    places = calibration.to_pitch(anchor(tracks.boxes()), tracks.table["frame"].to_numpy())
    return tracks.with_columns(x=pl.Series(places[:, 0]), y=pl.Series(places[:, 1]))
