"""Forecasts from a process of their own, so that a server neither imports torch nor waits for it on a click."""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.forecaster import Forecast, forecast_with, load_forecaster
from touchline.core.forecasting.windows import Observed

_turn = threading.Lock()


@cache
def start_aside() -> subprocess.Popen[bytes]:
    """It loads torch at once, and ends when this process does."""
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)


def forecast_aside(model: str, sport: Sport, observed: Observed) -> Forecast:
    """As `forecast_with`."""
    with _turn:
        if start_aside().poll() is not None:
            start_aside.cache_clear()
        process = start_aside()
        assert process.stdin and process.stdout
        try:
            pickle.dump((model, sport, observed), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError) as error:
            process.wait()
            raise TouchlineError("The forecaster stopped. Try again; the server's log has the details.") from error
    if isinstance(answer, TouchlineError):
        raise answer
    return answer


def _answer_until_closed() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    import torch

    # One window is too little to share out, and threads that wait for a busy core would hold it up.
    torch.set_num_threads(1)
    load_forecaster("team", Sport.SOCCER)
    with suppress(EOFError, BrokenPipeError):
        while asked := pickle.load(sys.stdin.buffer):
            try:
                pickle.dump(forecast_with(*asked), answers)
            except TouchlineError as error:
                pickle.dump(error, answers)
            answers.flush()


if __name__ == "__main__":
    _answer_until_closed()
