"""Training a forecaster. Some clips are held out whole, to choose its weights and to calibrate its regions."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.forecasting.examples import Examples
from touchline.core.forecasting.forecaster import COVERAGE, Architecture, Card, Forecast, model_path, read_card
from touchline.core.forecasting.learned import Learned
from touchline.core.forecasting.networks import KNOTS, Inputs, Network
from touchline.core.forecasting.windows import BALL, Play, Windows
from touchline.core.metrics.forecast import ForecastErrors

_BATCH = 32
_MEMBERS = {"lstm": 1, "team": 3}
_MOST_STEPS = {"lstm": 800, "team": 2_600}
_FOLDS, _FOLD_STARTS = 6, (2, 5, 0, 3, 1, 4)
_HELD_OUT_WINDOWS = 250
_CHECKS = 5
_BALL_WEIGHT = 0.1
_HORIZON_WEIGHTS = (0.3 + KNOTS / 60) / (0.3 + KNOTS / 60).mean()


def split(plays: Sequence[Play], fold: int = 0) -> tuple[list[Play], list[Play]]:
    """For training, and held out. Neighbouring windows overlap, so no clip is shared; a lone one is cut in two."""
    if len(plays) == 1:
        first, stop = int(plays[0].frames[0]), int(plays[0].frames[-1]) + 1
        cut = stop - (stop - first) // 4
        return [plays[0].between(first, cut)], [plays[0].between(cut, stop)]
    held = range(_FOLD_STARTS[fold % _FOLDS] % len(plays), len(plays), _FOLDS)
    return [play for index, play in enumerate(plays) if index not in held], [plays[index] for index in held]


def train_forecaster(
    clips: Sequence[tuple[str, Play]],
    architecture: Architecture,
    trained_on: str,
    *,
    fine_tune: bool = False,
    steps: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = silent,
) -> Learned:
    """Train on named plays: anew, or from the shipped weights. By default the steps grow with the data.

    Each member holds out other clips. So together they learn from all, and each clip can be forecast by a member that
    never saw it.
    """
    if not (plays := [play for _, play in clips if len(play.frames)]):
        raise TouchlineError("There are no positions in metres to train on.")
    sport = plays[0].pitch.sport
    start = Learned.load(path := model_path(architecture, sport), read_card(path)) if fine_tune else None
    members = start.card.members if start else _MEMBERS[architecture]
    card = Card(architecture=architecture, members=members, sport=sport, trained_on=trained_on[:500])
    torch.manual_seed(seed)
    model, unseen = Learned(card).to(device), []
    if start:
        model.members.load_state_dict(start.members.state_dict())
    for fold, member in enumerate(model.members):
        assert isinstance(member, Network)
        training, held = split(plays, fold)
        examples, checks = Examples(training, seed + fold), _held_out_windows(held)
        steps = steps or int(np.clip(len(examples) // 8, 100, _MOST_STEPS[architecture]))
        share = portion(progress, fold / members, (fold + 1) / members)
        _fit(member, examples, checks, steps, 0.5 if start else 1.0, share)
        unseen += [(batch, model.forecast(batch.observed, [member])) for batch in checks]
    _calibrate(model, unseen)
    errors = ForecastErrors.concat(ForecastErrors.of(batch, Forecast(each.paths), False) for batch, each in unseen)
    known = (*(start.card.clips if start else ()), *(name for name, _ in clips))
    model.card = card.model_copy(update={"held_out": errors.scores(), "clips": known, "steps": steps})
    return model


def _held_out_windows(plays: Sequence[Play]) -> list[Windows]:
    moments = [play.moments() for play in plays]
    every = sum(map(len, moments)) // _HELD_OUT_WINDOWS + 1
    batches = [batch for play, frames in zip(plays, moments, strict=True) for batch in play.batches(frames[::every])]
    if not any(batch.scored(throughout=False).any() for batch in batches):
        raise TouchlineError("Too little play is left to check a forecaster on. Give two clips of 8 s, or one of 35 s.")
    return batches


def _fit(
    network: Network, examples: Examples, checks: list[Windows], steps: int, pace: float, progress: Progress
) -> None:
    """Leaves `network` with the running average of its weights that did best on `checks`."""
    device = network.typical.device
    # `to` packs a copied LSTM's weights again, which cuDNN would otherwise do on every call, with a warning.
    learner, average = copy.deepcopy(network).to(device).train(), copy.deepcopy(network).to(device)
    optimisers = _optimisers(learner, pace)
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            each, each.defaults["lr"], max(steps, 30), pct_start=0.08, cycle_momentum=False
        )
        for each in optimisers
    ]
    learning, averaged = ([weight.data for weight in each.parameters()] for each in (learner, average))
    best = _held_out_loss(network, checks)
    for step in range(1, steps + 1):
        progress((step - 1) / steps, "Training")
        observed, future = examples.draw(_BATCH)
        learner.zero_grad()
        path_loss, spread_loss = _losses(learner, Inputs.of(observed, device), torch.as_tensor(future, device=device))
        (path_loss + spread_loss).backward()
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1.0, foreach=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        torch._foreach_lerp_(averaged, learning, max(0.005, 5 / (4 + step)))
        if (steps - step) % max(1, steps // _CHECKS) == 0 and (loss := _held_out_loss(average, checks)) < best:
            best = loss
            network.load_state_dict(average.state_dict())


def _optimisers(network: Network, pace: float) -> list[torch.optim.Optimizer]:
    """Muon for the team model's inner matrices, where it needs half of Adam's steps, and Adam for the rest."""
    weights = dict(network.named_parameters())
    inner = [name for name, weight in weights.items() if weight.ndim == 2 and name.startswith(("embed", "blocks"))]
    rest = [weight for name, weight in weights.items() if name not in inner]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(rest, 3e-3 * pace, weight_decay=0.1, fused=True)]
    if inner:
        matrices = [weights[name] for name in inner]
        optimisers.append(torch.optim.Muon(matrices, 4e-3 * pace, weight_decay=0.25, adjust_lr_fn="match_rms_adamw"))
    return optimisers


def _losses(network: Network, inputs: Inputs, future: Tensor) -> tuple[Tensor, Tensor]:
    """The paths' squared error, softened for glitches, and the spread's negative log likelihood."""
    velocities, spreads = network(inputs)
    paths = inputs.paths[:, :, -1:] + network.integral[KNOTS - 1] @ velocities
    errors = (paths - future.nan_to_num()) / network.typical[:, None]
    weights = (
        future[..., 0].isfinite() * (inputs.present * torch.where(inputs.sides == BALL, _BALL_WEIGHT, 1))[..., None]
    )
    weights = weights / weights.sum().clamp(min=1)
    (x, y), (xx, xy, yy) = errors.detach().unbind(-1), spreads.unbind(-1)
    determinant = xx * yy - xy * xy
    reach = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
    student = 5 * torch.log1p(reach / 8) + determinant.log() / 2
    softened = 18 * (torch.sqrt(1 + errors.square().sum(dim=-1) / 9) - 1)
    return (softened * weights * weights.new_tensor(_HORIZON_WEIGHTS)).sum(), (0.3 * student * weights).sum()


@torch.no_grad()
def _held_out_loss(network: Network, checks: list[Windows]) -> float:
    device, total = network.typical.device, 0.0
    for batch in checks:
        future = torch.as_tensor(batch.future[:, :, KNOTS - 1], device=device)
        total += len(future) * float(_losses(network, Inputs.of(batch.observed, device), future)[0])
    return total


def _calibrate(model: Learned, unseen: list[tuple[Windows, Forecast]]) -> None:
    """Conformal prediction: widen each knot's region until it holds 80% of the held-out positions."""
    reaches = np.concatenate([np.concatenate(each.reach(batch.future)[..., KNOTS - 1]) for batch, each in unseen])
    is_ball = np.concatenate([batch.observed.sides.ravel() == BALL for batch, _ in unseen])
    for row, own in enumerate((reaches[~is_ball], reaches[is_ball])):
        enough = np.isfinite(own).any(axis=0).all()
        model.widening[row] = torch.as_tensor(np.nanquantile(own, COVERAGE, axis=0)) if enough else model.widening[0]
