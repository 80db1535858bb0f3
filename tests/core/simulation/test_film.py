from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from touchline.core.domain import palette
from touchline.core.domain.boxes import iou
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.pitch.positions import locate
from touchline.core.simulation.film import film_match, simulate_film
from touchline.core.simulation.match import simulate_match

SIZE = (640, 360)


@pytest.mark.parametrize("view", View)
def test_a_true_box_is_the_extent_of_the_drawn_body(view):
    match = simulate_match(Sport.BASKETBALL, 0.4, seed=2)

    def picture(match):
        film = film_match(match, view, SIZE)
        return next(replace(film, look=replace(film.look, shadow_depth=0)).frames(5)).astype(int), film.truth

    with_all, truth = picture(match)
    clear = truth.between(5, 6).people().table.sort("visibility", "height")[-1]
    is_clear = pl.col("track") == clear["track"][0]
    without, _ = picture(replace(match, tracks=match.tracks.with_columns(x=pl.when(is_clear).then(500).otherwise("x"))))
    rows, columns = np.nonzero(np.abs(with_all - without).max(axis=2) > 6)
    left, top, width, height = clear.select("left", "top", "width", "height").row(0)
    drawn = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert drawn == pytest.approx((left, top, left + width, top + height), abs=1.2)


@pytest.mark.parametrize(("sport", "view"), list(zip(Sport, [View.BROADCAST, View.SIDE, View.TOP], strict=True)))
def test_the_calibration_lies_on_the_painted_lines_in_first_and_last_frames(sport, view):
    film = simulate_film(sport, view, 4, seed=1, fps=2, size=(960, 540))
    points = np.vstack([np.linspace(line[0], line[1], 40) for line in film.match.pitch.markings()[:2]])
    pictures = list(film.frames())
    for frame in (0, 7):
        pixels = film.calibration.to_image(points, frame)
        x, y = pixels[((pixels > 4) & (pixels < (955, 535))).all(axis=1)].astype(int).T
        on, beside = (pictures[frame][y + shift, x + shift].min(axis=1).astype(int) for shift in (0, 3))
        assert len(x) > 10
        assert np.mean(on > beside + 15) > 0.8


@pytest.mark.parametrize("view", View)
@pytest.mark.parametrize("sport", Sport)
def test_boxes_lead_back_to_the_true_positions(sport, view):
    film = simulate_film(sport, view, 4, seed=3)
    whole = film.truth.people().where(pl.col("visibility") > 0.99)
    errors = locate(whole, film.calibration, view).table.select("x", "y") - whole.table.select("x", "y")
    assert np.median(np.linalg.norm(errors.to_numpy(), axis=1)) < 0.45
    assert film.camera.is_fixed == (view is View.SIDE)
    if view is not View.BROADCAST:
        assert len(film.truth.of_kinds([Kind.PLAYER, Kind.GOALKEEPER])) == 2 * sport.team_size * film.frame_count


def test_a_broadcast_follows_the_ball_and_loses_players():
    film = simulate_film(Sport.SOCCER, View.BROADCAST, 60, seed=1, fps=5)
    boxes = film.truth.boxes()
    assert len(film.truth.of_kinds([Kind.BALL])) > 0.85 * film.frame_count
    assert len(film.truth) < 0.9 * len(film.match.tracks)
    assert boxes.min() >= 0
    assert (boxes[:, :2] + boxes[:, 2:] <= np.add(film.camera.size, 1e-3)).all()


def test_only_the_farther_of_two_crossing_players_is_hidden():
    match = simulate_match(Sport.BASKETBALL, 0.04)
    placed = match.tracks.with_columns(
        x=pl.when(pl.col("track") <= 2).then(0).otherwise(10), y=pl.when(track=1).then(0.5).otherwise(0)
    )
    truth = film_match(replace(match, tracks=placed), View.SIDE).truth
    near, far = truth.table["visibility"][:2]
    assert iou(*truth.boxes()[:2]) > 0.3
    assert near == pytest.approx(1) and far < 0.6


def test_a_seed_gives_the_same_pictures_with_both_kits():
    first, again = (next(simulate_film(Sport.HANDBALL, View.SIDE, 0.1, seed=4).frames()) for _ in range(2))
    assert np.array_equal(first, again)
    film = simulate_film(Sport.HANDBALL, View.SIDE, 0.1, seed=4)
    kits = np.array([palette.rgb(kit.shirt) for kit in film.look.teams])
    seen = film.truth.between(0, 1).of_kinds([Kind.PLAYER]).where(pl.col("visibility") > 0.9)
    x, y = (seen.boxes()[:, :2] + seen.boxes()[:, 2:] * (0.5, 0.33)).astype(int).T
    nearest = np.linalg.norm(first[y, x][:, None] - 0.9 * kits, axis=2).argmin(axis=1)
    assert np.mean(nearest == seen.table["team"].to_numpy()) > 0.8
