"""The `touchline` command: core's commands, plus those that need the dashboard."""

import sys

from touchline.core.cli.app import run


def main() -> None:
    run(sys.argv[1:], default_command="serve")
