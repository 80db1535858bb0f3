"""The command line as a user meets it: in a process of its own."""

import subprocess
import sys

from touchline.core.domain.errors import TouchlineError

COMMAND = (sys.executable, "-P", "-c", "from touchline.dashboard.cli import main; main()")


def touchline(*arguments: object) -> str:
    """What the command prints."""
    ended = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    if ended.returncode:
        raise TouchlineError(f"touchline {arguments[0]} failed:\n{ended.stderr}")
    return ended.stdout
