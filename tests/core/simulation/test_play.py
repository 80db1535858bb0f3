import numpy as np
import polars as pl
import pytest

from touchline.core.domain.actions import ACTIONS
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.simulation.ball import STEP, Ball, Physics
from touchline.core.simulation.match import simulate_match


def places(match):
    return match.tracks.table.select("x", "y", "z").to_numpy().reshape(match.tracks.frame_count, -1, 3)


@pytest.fixture(scope="module")
def soccer():
    return simulate_match(Sport.SOCCER, 1800, seed=3, eventful=True)


@pytest.mark.parametrize("sport", Sport)
def test_a_seed_gives_one_match_however_long_it_runs(sport):
    short, long = simulate_match(sport, 4, seed=5), simulate_match(sport, 20, seed=5)
    np.testing.assert_allclose(places(short), places(long)[:100], atol=1e-4)
    assert not np.allclose(places(short), places(simulate_match(sport, 4, seed=6)), atol=1)


@pytest.mark.parametrize("sport", Sport)
@pytest.mark.parametrize("seed", range(3))
def test_people_move_like_people_and_the_opening_is_lively(sport, seed):
    match = simulate_match(sport, 90, seed, fps=30)
    everyone, players = places(match), 2 * sport.team_size
    velocities = np.diff(everyone[:, :players, :2], axis=0) * 30
    speeds = np.linalg.norm(velocities, axis=-1)
    assert len(everyone) == 2700 and len(match.roster) == players
    assert match.tracks.between(0, 1).table["kind"][-1] == Kind.BALL
    assert speeds.max() < 9.5 and np.linalg.norm(np.diff(velocities, axis=0), axis=-1).max() * 30 < 12
    assert match.live[:330].all() and speeds[:300].mean() > 0.9
    assert match.pitch.contains(everyone[..., :2], margin=8).all() and everyone[:, -1, 2].min() >= 0


def test_teams_keep_their_lines_and_follow_the_ball(soccer):
    x = places(soccer)[..., 0]
    for team, forwards in ((0, 1), (1, -1)):
        own = range(1 + 11 * team, 12 + 11 * team)
        depths = [forwards * x[:, [t - 1 for t in own if soccer.roster[t].role is role]].mean() for role in Role]
        assert (np.diff(depths) > 4).all()
        assert np.corrcoef(x[:, own.start : own.stop - 1].mean(axis=1), x[:, -1])[0, 1] > 0.7


def test_each_action_has_its_physical_signature(soccer):
    everyone = places(soccer)
    ball = everyone[:, -1]
    at = {action: soccer.events.filter(action=action)["frame"].to_numpy() for action in ACTIONS}
    assert all(len(frames) for frames in at.values())
    rise = {name: np.median([ball[f : f + 20, 2].max() for f in at[name]]) for name in ("PASS", "HIGH PASS")}
    assert rise["PASS"] < 0.5 and rise["HIGH PASS"] > 2
    assert np.median(ball[at["HEADER"], 2]) > 1.6 and np.median(ball[at["THROW IN"], 2]) > 1.8
    assert (np.abs(ball[at["THROW IN"], 1]) > 33.5).all()
    assert not soccer.pitch.contains(ball[at["OUT"], :2], margin=-0.7).any()
    assert not soccer.live[at["FREE KICK"] - 10].any()
    for frame in at["GOAL"]:
        crossing = ball[frame + np.argmax(np.abs(ball[frame:, 0]) > 52.5)]
        assert abs(crossing[1]) < 4.3 and crossing[2] < 2.8
    touches = soccer.events.filter(pl.col("track").is_not_null())
    frames, actors = touches["frame"].to_numpy(), touches["track"].to_numpy() - 1
    assert np.percentile(np.linalg.norm(everyone[frames, actors, :2] - ball[frames, :2], axis=1), 95) < 1.6


def test_play_stays_on_a_smaller_pitch():
    pitch = Pitch(sport=Sport.SOCCER, length=90, width=50)
    assert pitch.contains(places(simulate_match(Sport.SOCCER, 120, pitch=pitch))[..., :2], margin=8).all()


def test_a_thrown_ball_arrives_and_a_rolling_one_stops():
    physics = Physics(drag=0.02, rolling=1.0, bounce=0.6, grip=0.7)
    arrival = physics.fly(physics.thrown(Ball(0j), 20 + 5j, 1.6, height=2), round(1.6 / STEP))[-1]
    assert abs(arrival.place - (20 + 5j)) < 1 and arrival.z == pytest.approx(2, abs=0.6)
    assert physics.fly(Ball(0j, 3, 8 + 0j), 1000)[-1][1:4] == (0, 0, 0)
