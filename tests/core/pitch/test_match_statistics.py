import numpy as np
import polars as pl
import pytest
from builders import add_positions

from touchline.core.domain.clip import Origin, Period, Player, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch import maps
from touchline.core.pitch.graph import graph_nodes, nearest_edges, role_edges
from touchline.core.pitch.movement import movement
from touchline.core.pitch.statistics import player_statistics, team_shape
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace.match import player_table, set_periods, spell
from touchline.core.workspace.roster import name_player, roster

FPS = 25
FOUR_FOUR_TWO = [
    (-48, 0),
    *((-30, y) for y in (-22, -8, 8, 22)),
    *((-15, y) for y in (-22, -7, 7, 22)),
    (0, -7),
    (0, 7),
]
FOUR_THREE_THREE = [
    (-48, 0),
    *((-30, y) for y in (-22, -8, 8, 22)),
    *((-16, y) for y in (-12, 0, 12)),
    *((-2, y) for y in (-20, 0, 20)),
]


def one_player(x, y=0.0):
    return Tracks.of(frame=np.arange(len(x)), track=1, team=0, x=x, y=y)


def numbers(workspace, tracks):
    return player_table(workspace, add_positions(workspace, tracks)[1]).row(0, named=True)


def two_teams(frames):
    places = np.vstack([FOUR_FOUR_TWO, -np.array(FOUR_THREE_THREE), [(3, 3)]]) + np.random.default_rng(0).normal(
        0, 1, (23, 2)
    )
    frame, track = np.indices((frames, 23)).reshape(2, -1)
    x, y = places[track].T
    tracks = Tracks.of(frame=frame, track=track, x=x + 2 * np.sin(frame / 50), y=y)
    ball = pl.col("track") == 22
    return tracks.with_columns(
        team=pl.when(~ball).then(pl.col("track") // 11),
        kind=pl.when(ball).then(pl.lit("ball")).otherwise(pl.lit("player")),
    )


def test_standing_still_under_jitter_covers_under_five_metres_a_minute(workspace):
    assert numbers(workspace, one_player(*np.random.default_rng(1).normal(10, 0.05, (2, 60 * FPS))))["Distance (m)"] < 5


def test_a_sprint_is_measured_through_jitter(workspace):
    speed = np.interp(np.arange(12 * FPS) / FPS, [0, 2, 4, 7, 9, 12], [1, 1, 8, 8, 1, 1])
    x = -40 + speed.cumsum() / FPS + np.random.default_rng(2).normal(0, 0.05, len(speed))
    row = numbers(workspace, one_player(x))
    assert row["Distance (m)"] == pytest.approx(speed.sum() / FPS, rel=0.02)
    assert row["Top speed (km/h)"] == pytest.approx(8 * 3.6, rel=0.02)
    assert (row["Sprints"], row["Sprinting (s)"]) == (1, pytest.approx(3.5, abs=0.3))


@pytest.mark.parametrize("jump", [1.5, 30])
def test_an_id_switch_adds_neither_distance_nor_speed(workspace, jump):
    frames = np.arange(10 * FPS)
    row = numbers(workspace, one_player(2 * frames / FPS + jump * (frames > 100)))
    assert (row["Distance (m)"], row["Top speed (km/h)"]) == (pytest.approx(20, abs=0.2), pytest.approx(7.2, abs=0.2))


def test_time_unseen_is_neither_measured_nor_counted_as_seen(workspace):
    row = numbers(workspace, one_player(np.arange(250) / FPS).where(~pl.col("frame").is_between(50, 149)))
    assert (row["Distance (m)"], row["Seen (%)"]) == (pytest.approx(6, abs=0.1), 60)


def test_speed_follows_a_variable_rate_videos_timestamps(workspace):
    times = np.concatenate([np.arange(120) / 60, 2 + np.arange(60) / 15])
    clip, _ = add_positions(workspace, one_player(3 * times))
    row = player_statistics(movement(one_player(3 * times), clip.pitch, times), Sport.SOCCER, 6).row(0, named=True)
    assert (row["top_speed"], row["distance"]) == (pytest.approx(3, rel=0.01), pytest.approx(18, rel=0.02))


def test_a_change_of_ends_keeps_formation_roles_and_maps_and_skips_the_break(workspace):
    turned = pl.when(pl.col("frame") >= 600).then(-1).otherwise(1)
    in_break = pl.col("frame").is_between(500, 599)
    tracks = two_teams(1100).with_columns(
        x=pl.when(in_break).then(0).otherwise(pl.col("x") * turned), y=pl.col("y") * turned
    )
    clip, run = add_positions(workspace, tracks)
    set_periods(
        workspace,
        clip,
        [Period(name="1", start=0, stop=500), Period(name="2", start=600, stop=1100, first_team_attacks="left")],
    )
    play = spell(workspace, run)
    assert play.formations == spell(workspace, run, 600).formations == {0: "4-4-2", 1: "4-3-3"}
    assert [roster(workspace, run)[track].role for track in range(11)] == [
        "GK",
        *["DEF"] * 4,
        *["MID"] * 4,
        "FWD",
        "FWD",
    ]
    assert play.seconds == 40
    heat = maps.heat_map(play.moves.filter(track=0), clip.pitch)
    assert heat.filter(pl.col("x") < -40)["seconds"].sum() == pytest.approx(40, abs=0.1)


def test_a_substitute_takes_the_role_and_the_formation_stays(workspace):
    substituted = pl.when(pl.col("track") == 9, pl.col("frame") > 300).then(40).otherwise("track")
    _, run = add_positions(workspace, two_teams(500).with_columns(track=substituted))
    assert spell(workspace, run).formations[0] == "4-4-2"
    assert roster(workspace, run)[40].role is roster(workspace, run)[9].role is Role.FORWARD


def test_a_small_sided_team_is_named_by_its_lines(workspace):
    _, run = add_positions(workspace, two_teams(100).where(pl.col("track").is_in([0, 2, 3, 5, 6, 8, 9])))
    assert spell(workspace, run).formations == {0: "2-3-1", 1: ""}


def test_overlapping_periods_are_refused(workspace):
    clip, _ = add_positions(workspace, two_teams(100))
    with pytest.raises(TouchlineError, match="starts before"):
        set_periods(workspace, clip, [Period(name="1", start=0, stop=60), Period(name="2", start=50, stop=100)])


def test_a_name_follows_the_person_to_a_run_with_other_ids(workspace):
    clip, run = add_positions(workspace, two_teams(100))
    name_player(workspace, run, 5, Player(name="First try"))
    name_player(workspace, run, 5, Player(name="Ada", number=8, role=Role.FORWARD))
    rerun = workspace.add_run(
        Run(clip=clip.id, origin=Origin.IMPORTED, name="b"), two_teams(100).with_columns(track=99 - pl.col("track"))
    )
    assert {track: p for track, p in roster(workspace, rerun).items() if p.name} == {
        94: Player(name="Ada", number=8, role=Role.FORWARD)
    }


def test_shape_and_space_of_known_positions(workspace):
    x, y = np.array([(-30, -10), (-30, 10), (-10, -10), (-10, 10), (30, -10), (30, 10), (10, -10), (10, 10)] * 25).T
    frame, track = np.indices((25, 8)).reshape(2, -1)
    clip, run = add_positions(workspace, Tracks.of(frame=frame, track=track, team=track // 4, x=x, y=y))
    moves = spell(workspace, run).moves
    assert team_shape(moves).select("width", "depth", "compactness").row(0) == pytest.approx(
        (20, 20, 200**0.5), abs=1e-3
    )
    assert [hull["area"] for hull in maps.team_hulls(moves)] == pytest.approx([400, 400], abs=0.1)
    control = maps.space_control(moves, clip.pitch)
    assert ((control["x"] < 0) == (control["share"] == 1)).all()


def test_role_edges_are_the_benchmarks_and_a_missing_player_has_none(workspace):
    tracks = two_teams(100).where((pl.col("track") != 10) | (pl.col("frame") == 0))
    _, run = add_positions(workspace, tracks)
    nodes = graph_nodes(tracks, roster(workspace, run), np.array([0, 1]))
    whole, short = role_edges(nodes.teams, nodes.roles, nodes.present)
    # Ball 22; 4-4-2: 4 + 6 + 16 + 6 + 8 + 1; 4-3-3: 4 + 6 + 12 + 3 + 9 + 3.
    assert (whole.shape, whole.sum() // 2) == ((23, 23), 22 + 41 + 37)
    assert not whole[1:12, 12:].any()
    assert not short[11].any() and not nearest_edges(nodes.teams, nodes.points)[1, 11].any()


def test_movement_does_not_depend_on_its_batches(monkeypatch):
    match = simulate_match(Sport.HANDBALL, 20)
    tracks = match.tracks.where((pl.col("frame") + 7 * pl.col("track")) % 200 < 170)
    given = tracks, match.pitch, np.arange(tracks.frame_count) / match.fps
    whole = movement(*given)
    monkeypatch.setattr("touchline.core.pitch.movement._BATCH_ROWS", 300)
    assert movement(*given).equals(whole) and whole["piece"].n_unique() > 2 * whole["track"].n_unique()
