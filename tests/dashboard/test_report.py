import re

import polars as pl
import pytest

from touchline.core.domain.clip import Origin, Player, Run
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark
from touchline.core.workspace.match import player_table
from touchline.core.workspace.roster import name_player
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.simulated import add_film

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def run(workspace):
    """A run in which players 1 and 2 swap halfway."""
    film = simulate_film(Sport.BASKETBALL, View.SIDE, 2, size=(640, 360))
    clip = add_film(workspace, film, "Final")
    swapped = pl.when(pl.col("frame") >= 25).then(pl.col("track").replace({1: 2, 2: 1})).otherwise("track")
    return workspace.add_run(
        Run(clip=clip.id, origin=Origin.IMPORTED, name=HOSTILE), film.truth.with_columns(track=swapped)
    )


def written(cli, tmp_path, *arguments):
    assert cli("report", *arguments, "--out", tmp_path / "report.html").code == 0
    html = (tmp_path / "report.html").read_text()
    assert "<script" not in html and "&lt;script&gt;" in html
    assert "Simulated." in html
    return html


def test_the_match_report_holds_the_pages_numbers_and_needs_nothing_else(workspace, run, cli, tmp_path):
    name_player(workspace, run, 3, Player(name=HOSTILE))
    add_bookmark(workspace, run.clip, Bookmark(frame=10, label="Steal", note=HOSTILE))
    html = written(cli, tmp_path, "Final")
    assert all(f"{speed} km/h" in html for speed in player_table(workspace, run)["Top speed (km/h)"])
    assert "Steal" in html
    assert {address[:16] for address in re.findall(r'(?:href|src)="([^"]*)"', html)} == {"data:image/jpeg;"}


def test_the_evaluation_report_shows_scores_and_links_a_still_of_the_switch(workspace, run, cli, tmp_path):
    html = written(cli, tmp_path, "--link", "http://127.0.0.1:8501")
    assert f"<td>{score_run(workspace, run).summary['HOTA']:.1f}" in html
    assert "Two players swapped" in html and "data:image/jpeg" in html
    assert f"/watch?clip={run.clip}&amp;run={run.id}&amp;frame=25" in html


def test_the_evaluation_report_ranks_a_run_over_a_part_apart(workspace, run, cli, tmp_path):
    perfect = workspace.stored_tracks(workspace.truth(run.clip).id).between(0, 10)
    workspace.add_run(Run(clip=run.clip, origin=Origin.TRACKED, name="Brief", stop=10), perfect)
    whole, brief = written(cli, tmp_path).split("not ranked with the above")
    assert "<td>50 of 50</td>" in whole and "Brief" not in whole
    assert "<td>10 of 50</td>" in brief and "only 0:00.0 to 0:00.4" in brief


def test_with_nothing_to_report_the_command_says_so(cli, tmp_path):
    refused = cli("report", "--out", tmp_path / "report.html")
    assert refused.code == 2 and "nothing to evaluate" in refused.err
