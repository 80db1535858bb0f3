"""`touchline forecast`, `touchline score forecast` and `touchline train forecaster`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import DeviceOption, JsonOption, app, score, train
from touchline.core.domain.sport import Sport

_FORMATS = "pitch CSV, TeamTrack trajectory windows, a provider's tracking data, or Parquet from `touchline track`"
_MODELS = "constant-velocity, lstm, team, or a file from `touchline train forecaster`"
_MAX_FORECASTS = 5_000

SportOption = Annotated[Sport | None, typer.Option(help="By default what the files say, else soccer.")]
FpsOption = Annotated[float | None, typer.Option(min=1, max=240, help="For tracks that state no frame rate.")]


class Architecture(StrEnum):
    TEAM = "team"
    LSTM = "lstm"


@app.command("forecast")
def forecast(
    tracks: Annotated[Path, typer.Argument(help=f"One clip's positions: {_FORMATS}.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file. Metres are from the centre spot.")],
    model: Annotated[str, typer.Option(help=f"{_MODELS}.")] = "team",
    frame: Annotated[
        list[int] | None,
        typer.Option(
            help="Forecast from this frame, as the file numbers it. May be repeated.", show_default="the last"
        ),
    ] = None,
    every: Annotated[float | None, typer.Option(min=0.1, help="Forecast every so many seconds instead.")] = None,
    sport: SportOption = None,
    fps: FpsOption = None,
    device: DeviceOption = None,
) -> None:
    """Forecast where everyone goes in the next 4.8 s, from the 3.2 s before."""
    import numpy as np
    import polars as pl

    from touchline.core.cli.output import note, progress_bar
    from touchline.core.detection.devices import choose_device
    from touchline.core.domain.errors import InputError, TouchlineError
    from touchline.core.forecasting.forecaster import load_forecaster
    from touchline.core.forecasting.sources import find_sources, read_sources
    from touchline.core.forecasting.table import forecast_table
    from touchline.core.forecasting.windows import OBSERVED
    from touchline.core.formats.atomic import atomic_path
    from touchline.core.workspace.inputs import check_output

    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(out, "the output must be a .csv or a .parquet file.")
    if frame and every:
        raise TouchlineError("Give --frame or --every, not both.")
    if len(found := find_sources(tracks)) > 1:
        raise InputError(tracks, f"it holds {len(found)} clips. Name one of them.")
    check_output(out, Path(model), *found[0].files())
    source = next(read_sources(found, sport, fps, joined=True, remark=note))
    play, base = source.play, source.first_frame
    if not len(play.frames):
        raise InputError(tracks, "it holds no observed positions of players.")
    first, last = int(play.frames[0]), int(play.frames[-1])
    if outside := [number for number in frame or [] if not first <= number - base <= last]:
        raise InputError(tracks, f"it has no frame {outside[0]}; its frames are {first + base} to {last + base}.")
    frames = np.unique(np.array(frame) - base) if frame else np.array([last])
    if every:
        start = min(last, first + round((OBSERVED - 1) * play.step))
        frames = np.arange(start, last + 1, max(1, round(min(every * play.fps, last + 1))))
    if len(frames) > _MAX_FORECASTS:
        raise TouchlineError(f"That is {len(frames):,} forecasts, and the limit is {_MAX_FORECASTS:,}. Raise --every.")
    forecaster, tables = load_forecaster(model, play.pitch.sport, choose_device(device)), []
    with progress_bar("Forecasting") as progress:
        for windows in play.batches(frames):
            progress(float(np.searchsorted(frames, windows.frames[0])) / len(frames), "")
            tables.append(forecast_table(windows, forecaster.forecast(windows.observed), base))
    if (table := pl.concat(tables)).is_empty():
        raise InputError(tracks, "nobody is seen in the half second up to the chosen frames.")
    with atomic_path(out) as partial:
        if out.suffix.lower() == ".csv":
            table.write_csv(partial, float_precision=3)
        else:
            table.write_parquet(partial)
    note(f"Wrote {len(table):,} rows, from {len(frames):,} moment{'s' * (len(frames) != 1)}, to {out}")


@score.command("forecast")
def score_forecast(
    trajectories: Annotated[Path, typer.Argument(help=f"A file or a folder: {_FORMATS}.")],
    model: Annotated[
        list[str] | None, typer.Option(help=f"{_MODELS}. May be repeated.", show_default="all three")
    ] = None,
    throughout: Annotated[
        bool,
        typer.Option("--throughout/--allow-gaps", help="The benchmark scores only players seen for a whole window."),
    ] = True,
    sport: SportOption = None,
    fps: FpsOption = None,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Score forecasters in metres: a window every 12 frames, 96 observed and 144 predicted."""
    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.detection.devices import choose_device
    from touchline.core.forecasting.benchmark import score_files
    from touchline.core.forecasting.forecaster import MODELS
    from touchline.core.metrics.forecast import SCORES

    with progress_bar("Scoring") as progress:
        result = score_files(trajectories, model or MODELS, sport, fps, throughout, choose_device(device), progress)
    for line in result["notes"]:
        note(line)
    if json:
        print_json(result)
        return
    for name, models in result["sports"].items():
        print_scores(name.capitalize(), models, SCORES, decimals=3)
    print(f"{result['forecasts']:,} forecasts of single players in {result['windows']:,} windows")


@train.command("forecaster")
def train_forecaster(
    data: Annotated[Path, typer.Argument(help=f"A file or a folder: {_FORMATS}. A train split is used alone.")],
    out: Annotated[Path, typer.Option(help="The model, as .safetensors.")],
    model: Annotated[Architecture, typer.Option(help="The network to train.")] = Architecture.TEAM,
    fine_tune: Annotated[bool, typer.Option("--fine-tune", help="Start from the shipped weights.")] = False,
    steps: Annotated[int | None, typer.Option(min=1, help="Batches of 32 windows.", show_default="by the data")] = None,
    skip: Annotated[list[str] | None, typer.Option(help="A clip to leave out, by name. May be repeated.")] = None,
    about: Annotated[str | None, typer.Option(help="What the data is, in the words that pages will show.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    sport: SportOption = None,
    fps: FpsOption = None,
    device: DeviceOption = None,
) -> None:
    """Train a forecaster. A sixth of the clips is held out, to choose the weights and calibrate the 80% region."""
    from touchline.core.cli.output import note, print_scores, progress_bar
    from touchline.core.detection.devices import choose_device
    from touchline.core.domain.errors import InputError
    from touchline.core.forecasting.sources import find_sources, training_plays
    from touchline.core.formats.atomic import atomic_path
    from touchline.core.workspace.inputs import check_output

    if out.suffix != ".safetensors":
        raise InputError(out, "the model must be a .safetensors file.")
    check_output(out, *(file for sequence in find_sources(data) for file in sequence.files()))
    plays = training_plays(data, skip or [], sport, fps, note)

    from touchline.core.forecasting import training

    with atomic_path(out) as partial, progress_bar("Forecaster") as progress:
        partial.touch()  # fails now, and not after the training, where the folder cannot be written to
        trained = training.train_forecaster(
            plays,
            "team" if model is Architecture.TEAM else "lstm",
            about or f"{len(plays)} {plays[0][1].pitch.sport} clips from {data.resolve().name}",
            fine_tune=fine_tune,
            steps=steps,
            seed=seed,
            device=choose_device(device),
            progress=progress,
        )
        trained.save(partial)
    print_scores("Held-out clips", {model.value: trained.card.held_out}, trained.card.held_out, decimals=3)
    note(f"Wrote {out}")
