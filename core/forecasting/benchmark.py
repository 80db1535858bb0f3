"""TeamTrack's forecasting benchmark, on files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.forecaster import load_forecaster
from touchline.core.forecasting.sources import find_sources, read_sources
from touchline.core.metrics.forecast import ForecastErrors, score_play


def score_files(
    path: Path,
    models: Sequence[str],
    sport: Sport | None = None,
    fps: float | None = None,
    throughout: bool = True,
    device: str = "cpu",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Each model's scores under `models`, the same for each sport under `sports`, how much was scored, and `notes`."""
    sequences, windows, forecasts = find_sources(path), 0, 0
    errors: dict[Sport, dict[str, list[ForecastErrors]]] = defaultdict(lambda: defaultdict(list))
    notes: list[str] = []
    for index, source in enumerate(read_sources(sequences, sport, fps, remark=notes.append)):
        own_sport = source.play.pitch.sport
        forecasters = {model: load_forecaster(model, own_sport, device) for model in models}
        share = portion(progress, index / len(sequences), (index + 1) / len(sequences))
        if scored := score_play(source.play, source.moments, forecasters, throughout, share):
            rows = scored[models[0]].table
            windows, forecasts = windows + rows["frame"].n_unique(), forecasts + len(rows)
            for model, part in scored.items():
                errors[own_sport][model].append(part)
        else:
            notes.append(f"{source.name} is left out: no player is seen throughout a window of 8 s.")
    if not forecasts:
        raise InputError(path, "no player is seen throughout a window of 8 s (240 frames at 30 a second).")

    def scores(sports: Sequence[Sport]) -> dict[str, dict[str, float]]:
        return {m: ForecastErrors.concat(part for s in sports for part in errors[s][m]).scores() for m in models}

    by_sport = {each.value: scores([each]) for each in errors}
    return {
        "models": scores(list(errors)),
        "sports": by_sport,
        "windows": windows,
        "forecasts": forecasts,
        "notes": notes,
    }
