"""Calibration against checked points on the real clips, and against the exact camera on simulated ones."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from touchline.core.bench.results import Results, not_measured, timed
from touchline.core.domain.calibration import Calibration, Keypoints
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.keypoints import read_keypoints
from touchline.core.formats.layouts import Sequence, find_sequences
from touchline.core.formats.track_files import read_truth
from touchline.core.pitch.calibrate import calibrate, calibrate_video, fit_frame
from touchline.core.pitch.landmark_fit import fit_landmarks, misses_in_metres
from touchline.core.pitch.positions import locate
from touchline.core.simulation.film import Film, simulate_film
from touchline.core.video.source import open_video

SOCCER = Pitch.standard(Sport.SOCCER)
PENALTY_AREA_CORNER = (36.0, 20.16)
FOLDS = 8
SIDE_LEADS_BY = 0.5
"""Seconds between the two real views of the same play."""
CLICK_NOISE = 1.5
Rows = dict[str, dict[str, Any]]


def run(data: Path | None, progress: Progress) -> list[Results]:
    if data and (data / "clips" / "keypoints" / "soccer_top_check.json").is_file():
        tables = _real(data / "clips", progress)
    else:
        tables = [not_measured("Real clips", "clips/teamtrack-mot and clips/keypoints")]
    with TemporaryDirectory() as name:
        progress(0.4, "Simulated clips")
        rows = {f"{sport}, {view}": _simulated(Path(name), sport, view) for sport in Sport for view in View}
        note = f"6 s clips. Top views have no clicks; the others have up to 8, each {CLICK_NOISE} px off on each axis."
        tables.append(Results("Players' positions on simulated clips, metres", rows, (note,)))
        progress(0.7, "Speed")
        return [*tables, Results("Speed, seconds", _speed())]


def clicks(film: Film, frame: int = 0, most: int = 8) -> Keypoints:
    """The landmarks that a person would click on a frame, with a person's slips."""
    places = film.match.pitch.landmarks()
    names = tuple(film.match.pitch.landmarks_to_click())
    points = np.array([places[name] for name in names])
    pixels = film.calibration.to_image(points, frame) + np.random.default_rng(0).normal(0, CLICK_NOISE, points.shape)
    shown = np.flatnonzero(((pixels > 0) & (pixels < film.camera.size)).all(axis=1))
    return Keypoints(points, pixels, names).select(shown[:most])


def _real(clips: Path, progress: Progress) -> list[Results]:
    top, side = (find_sequences(clips / "teamtrack-mot" / f"soccer_{view}")[0] for view in ("top", "side"))
    progress(0, "The drone")
    drone, seconds = timed(lambda: calibrate(top.video(), SOCCER))
    rows: Rows = {}
    for frame, corners in json.loads((clips / "keypoints" / "soccer_top_check.json").read_text())["frames"].items():
        found = drone.to_pitch(np.array(list(corners.values())), int(frame) - 1)
        misses = np.linalg.norm(np.abs(found) - PENALTY_AREA_CORNER, axis=1)
        rows[f"frame {frame}"] = {"median": np.median(misses), "worst": misses.max()}
    progress(0.2, "The panorama")
    marks, image = read_keypoints(clips / "keypoints" / "soccer_side.json", SOCCER), side.video().frame(0)
    places = SOCCER.landmarks()
    gaps = np.linalg.norm(
        np.array([places[name] for name in SOCCER.landmarks_to_click()])[:, None] - marks.points, axis=-1
    )
    eight = np.isin(np.arange(len(marks)), gaps.argmin(axis=1)[gaps.min(axis=1) < 0.05][:8])
    folds = [np.arange(len(marks)) % FOLDS != fold for fold in range(FOLDS)]
    panorama = {f"{FOLDS} folds": _left_out(image, marks, folds), "8 clicks": _left_out(image, marks, [eight])}
    apart: Rows = {
        name: {"median": _apart(top, drone, side, fit_frame(image, SOCCER, marks, snap).projection.calibration())}
        for name, snap in (("points alone", False), ("snapped", True))
    }
    offset = "The file's points lie below the paint. 'offset removed' first moves them by their median offset."
    return [
        Results("The drone with no clicks: penalty area corners, metres", rows, (f"It took {seconds:.1f} s.",)),
        Results("The panorama: median miss at keypoints left out, metres", panorama, (offset,)),
        Results("The same players in the panorama and from the drone, metres apart", apart),
    ]


def _left_out(image: np.ndarray, marks: Keypoints, folds: list[np.ndarray]) -> dict[str, Any]:
    misses: dict[str, list[np.ndarray]] = {
        "one homography": [],
        "points alone": [],
        "snapped": [],
        "snapped, offset removed": [],
    }
    for kept in folds:
        given, out = marks.select(kept), marks.select(~kept)
        plain = Calibration.fixed(cv2.findHomography(given.points, given.pixels)[0])
        snapped = fit_frame(image, SOCCER, given).projection
        offset = np.median(given.pixels - snapped.to_image(given.points), axis=0)
        misses["one homography"].append(np.linalg.norm(plain.to_pitch(out.pixels) - out.points, axis=1))
        misses["points alone"].append(misses_in_metres(fit_landmarks(given, SOCCER, snapped.size).projection, out))
        misses["snapped"].append(misses_in_metres(snapped, out))
        misses["snapped, offset removed"].append(misses_in_metres(snapped, replace(out, pixels=out.pixels - offset)))
    return {name: np.median(np.concatenate(parts)) for name, parts in misses.items()} | {"offset, px": offset[1]}


def _apart(top: Sequence, drone: Calibration, side: Sequence, panorama: Calibration) -> float:
    """From each player in the panorama to the nearest one seen by the drone, which faces the other way."""
    above, beside = (
        locate(read_truth(each.labels or each.path).tracks.people(), calibration, view)
        for each, calibration, view in ((top, drone, View.TOP), (side, panorama, View.SIDE))
    )
    top_fps, side_fps, gaps = float(top.video().fps), float(side.video().fps), []
    for frame in range(round(side_fps), beside.frame_count, 5):
        same = round((frame / side_fps - SIDE_LEADS_BY) * top_fps)
        one, other = (
            t.between(f, f + 1).table.select("x", "y").to_numpy() for t, f in ((beside, frame), (above, same))
        )
        gaps.append(np.linalg.norm(one[:, None] + other, axis=-1).min(axis=1))
    return float(np.median(np.concatenate(gaps)))


def _simulated(folder: Path, sport: Sport, view: View) -> dict[str, Any]:
    film = simulate_film(sport, view, 6, seed=3)
    video = open_video(film.write(folder / "clip.mp4"))
    calibration, report = calibrate_video(video, film.match.pitch, {} if view is View.TOP else {0: clicks(film)})
    people = film.truth.people().table
    places, frames = people.select("x", "y").to_numpy(), people["frame"].to_numpy()
    misses = np.linalg.norm(calibration.to_pitch(film.calibration.to_image(places, frames), frames) - places, axis=1)
    held = np.isfinite(misses)
    return {
        "median": np.median(misses[held]),
        "worst": misses[held].max(),
        "stated": report.error,
        "held %": 100 * held.mean(),
    }


def _speed() -> Rows:
    rows: Rows = {}
    film = simulate_film(Sport.HANDBALL, View.TOP, 100)
    bent = fit_landmarks(clicks(film), film.match.pitch, film.camera.size).projection.calibration()
    random = np.random.default_rng(0)
    pixels, frames = random.uniform(0, 700, (3_000_000, 2)), np.sort(random.integers(0, film.frame_count, 3_000_000))
    rows["3 million pixels to metres, moving camera"] = {
        "Python": timed(lambda: film.calibration.to_pitch(pixels, frames))[1]
    }
    rows["the same, fixed with lens and ground"] = {"Python": timed(lambda: bent.to_pitch(pixels, frames))[1]}
    return rows
