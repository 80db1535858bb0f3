"""HOTA, CLEAR and IDF1 as TrackEval defines them, with the match table that lies behind each number."""

from touchline.core.metrics.mot.match import Outcome, Scored, score_tracks
from touchline.core.metrics.mot.pairs import Matching
from touchline.core.metrics.mot.tally import Tally

__all__ = ["Matching", "Outcome", "Scored", "Tally", "score_tracks"]
