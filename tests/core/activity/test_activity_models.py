import json

import numpy as np
import polars as pl
import pytest
import torch
from gar_miniature import write_miniature

from touchline.core.activity.cutting import Play
from touchline.core.activity.fitting import balanced_weights
from touchline.core.activity.models import SHIPPED, read_card
from touchline.core.activity.noise import Feed, degrade
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.reference_network import SENTINEL, ReferenceNetwork
from touchline.core.activity.simulated import simulate_examples
from touchline.core.activity.traits import separation, traits
from touchline.core.bench.suites.activities import real_moments, real_windows
from touchline.core.domain.actions import ACTIONS
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.domain.windows import OFFSETS, Windows
from touchline.core.formats.parquet import write_parquet
from touchline.core.metrics.classification import ClassScores, found_events
from touchline.core.simulation.match import simulate_match


@pytest.fixture(scope="module")
def examples():
    return simulate_examples("test", 1).of_actions()


@pytest.fixture
def patchy(examples):
    return degrade(examples.windows[:8], Feed.VIDEO, np.random.default_rng(0))


def test_windows_sample_any_frame_rate_evenly_and_seat_the_most_seen():
    frame, track = np.indices((100, 15)).reshape(2, -1)
    kinds = np.select([track == 0, track == 14], ["ball", "referee"], "player")
    team = pl.Series(np.where(track == 13, -1, 0)).replace(-1, None)
    tracks = Tracks.of(frame=frame, track=track, kind=kinds, team=team, x=frame / 10, y=1.0 * track)
    tracks = tracks.where((pl.col("track") != 3) | (pl.col("frame") < 40))
    middle, start = (
        Play(tracks, 10, Pitch(sport=Sport.SOCCER, length=52.5, width=68)).windows(np.array([50, 0])).positions
    )
    np.testing.assert_allclose(middle[:, 0, 0], 2 * (5 + OFFSETS), atol=1e-4)
    assert middle[8, 1:13, 1].tolist() == [1, 2, *range(4, 14)] and np.isnan(middle[:, 13:]).all()
    assert np.isnan(start[:8]).all() and np.isfinite(start[8:, 0, 0]).all()


def test_the_reference_has_the_papers_size():
    assert sum(weights.numel() for weights in ReferenceNetwork(10).parameters()) == 180_510


@pytest.mark.parametrize("training", [False, True])
def test_a_missing_nodes_features_and_edges_reach_no_output_of_the_reference(patchy, training):
    network = ReferenceNetwork(10).train(training)
    features, edges = network.inputs(patchy)
    missing = features[..., 0] == SENTINEL
    changed = features.clone()
    changed[..., 1:][missing] = 50 * torch.randn(int(missing.sum()), 7)
    outputs = []
    for inputs in ((features, edges), (changed, edges | missing[..., None] | missing[..., None, :])):
        torch.manual_seed(0)
        outputs.append(network(*inputs))
    assert missing.any() and torch.equal(*outputs)


def test_the_references_gradient_is_that_of_its_output(patchy):
    network = ReferenceNetwork(10).eval()
    features, edges = network.inputs(patchy[:1])
    epsilon = network.blocks[0].epsilon
    network(features, edges).sum().backward()
    with torch.no_grad():
        ends = [network(features, edges).sum() for step in (0.02, -0.04) if epsilon.add_(step) is not None]
    assert float(epsilon.grad) == pytest.approx(float(ends[0] - ends[1]) / 0.04, rel=0.1, abs=2e-4)


@pytest.mark.parametrize("name", ["positions", "reference"])
def test_changing_a_missing_nodes_values_changes_no_answer(patchy, name):
    model, positions = Recognizer.load(SHIPPED[name]), patchy.positions.copy()
    positions[..., 1:][~patchy.present] = 17
    assert np.array_equal(model.probabilities(patchy), model.probabilities(Windows(positions, patchy.roles)))
    assert np.isfinite(model.probabilities(Windows.blank(2))).all()


def test_ours_is_blind_to_direction_to_which_team_is_home_and_to_roles(examples):
    model, windows = Recognizer.load(SHIPPED["positions"]), examples.windows[:20]
    turned = Windows(windows.positions[:, :, np.r_[0, 22:11:-1, 1:12]] * np.float32([-1, -1, 1]), windows.roles * 0)
    np.testing.assert_allclose(model.probabilities(windows), model.probabilities(turned), atol=1e-4)


def test_ours_beats_the_reference_on_an_unseen_match_without_height_or_roles(examples):
    windows = degrade(examples.windows, Feed.FLAT, np.random.default_rng(0))
    ours, reference = (
        ClassScores.of(examples.labels, Recognizer.load(SHIPPED[name]).probabilities(windows).argmax(axis=1)).combined()
        for name in ("positions", "reference")
    )
    assert ours["balanced_accuracy_present"] > max(80, reference["balanced_accuracy_present"] + 10)


def test_the_shipped_models_hold_up_on_real_play(shared_data):
    folder = shared_data / "gar" / "real_6min"
    recall, moments = real_windows(folder).rows["positions"]["mean of five"], real_moments(folder).rows["as given"]
    assert recall >= 65 and moments["found %"] >= 75 and moments["proposals"] <= 160
    assert f"{recall:.0f}%" in read_card(SHIPPED["positions"]).real_score


def test_height_is_what_separates_a_lofted_pass(examples):
    passes = np.isin(examples.labels, [ACTIONS.index("PASS"), ACTIONS.index("HIGH PASS")])
    name, share = next(iter(separation(traits(examples.windows[passes]), examples.labels[passes] == 0).items()))
    assert name.startswith("Highest the ball rises") and share > 95


def test_every_class_is_drawn_equally_often():
    labels = np.array([0] * 90 + [3] * 9 + [9])
    np.testing.assert_allclose(np.bincount(labels, balanced_weights(labels))[[0, 3, 9]], 1 / 3)


def test_recognize_finds_and_names_the_actions_in_tracks(cli, tmp_path):
    match = simulate_match(Sport.SOCCER, 90, seed=2)
    write_parquet(tmp_path / "match.parquet", match.tracks, match.fps, match.pitch)
    assert cli("recognize", tmp_path / "match.parquet", "--out", tmp_path / "found.json").code == 0
    found = json.loads((tmp_path / "found.json").read_text())["data"]
    frames = np.array([item["metadata"]["position_ms"] / 40 for item in found])
    assert found_events(match.events["frame"].to_numpy(), frames, 15) > 0.8 * max(len(match.events), len(found))
    write_parquet(tmp_path / "match.parquet", match.tracks.people(), match.fps, match.pitch)
    refused = cli("recognize", tmp_path / "match.parquet", "--out", tmp_path / "found.json")
    assert refused.code == 2 and "no ball" in refused.err


def test_tracks_and_events_become_a_dataset_that_trains_a_model(cli, tmp_path):
    match = simulate_match(Sport.SOCCER, 300, seed=1)
    write_parquet(tmp_path / "match.parquet", match.tracks, match.fps, match.pitch)
    match.events.select("frame", label="action").write_csv(tmp_path / "events.csv")
    dataset, model, answers = tmp_path / "set", tmp_path / "own.safetensors", tmp_path / "answers.csv"
    assert cli("windows", tmp_path / "match.parquet", "--events", tmp_path / "events.csv", "--out", dataset).code == 0
    assert cli("train", "activity", dataset, "--out", model, "--draws", 5000).code == 0
    assert cli("recognize", dataset, "--model", model, "--out", answers).code == 0
    scored = json.loads(cli("score", "activity", dataset, answers, "--json").out)
    assert scored["combined"]["balanced_accuracy_present"] > 65 and not read_card(model).simulated


def test_scoring_the_benchmark_with_an_everyday_model_shows_the_mismatch(cli, tmp_path):
    root = write_miniature(tmp_path / "gar", splits=["test"])
    cli("recognize", root, "--out", tmp_path / "answers.json")
    scored = cli("score", "activity", root / "annotations_test.json", tmp_path / "answers.json", "--json")
    assert json.loads(scored.out)["combined"]["balanced_accuracy"] == 10 and "They differ on" in scored.err
    (tmp_path / "few.csv").write_text("id,label\ntest_000000,PASS\nother,OUT\n")
    scored = cli("score", "activity", root, tmp_path / "few.csv")
    assert "9 labelled windows have no prediction" in scored.err and "1 predictions are for windows" in scored.err
    (tmp_path / "few.csv").write_text("id,label\nother,OUT\n")
    assert cli("score", "activity", root, tmp_path / "few.csv").code == 2


@pytest.mark.parametrize("options", [("--draws", 1500), ("--fine-tune", "--draws", 8)])
def test_pixels_train_through_a_videomae_backbone(cli, tmp_path, options):
    from transformers import VideoMAEConfig, VideoMAEModel

    tiny = VideoMAEConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8, patch_size=56)
    VideoMAEModel(tiny).save_pretrained(tmp_path / "videomae")
    root = write_miniature(tmp_path / "gar", "frames", ["train", "valid"], ["PASS", "GOAL"])
    model, answers = tmp_path / "pixels.safetensors", tmp_path / "answers.csv"
    trained = cli(
        "train", "activity", root, "--model", "pixels", "--backbone", tmp_path / "videomae", "--out", model, *options
    )
    assert trained.code == 0 and cli("recognize", root, "--model", model, "--out", answers).code == 0
    assert read_card(model).fine_tuned or pl.read_csv(answers)["label"].to_list() == ["PASS", "GOAL"]
    assert "no windows with positions" in cli("recognize", root, "--out", answers).err
