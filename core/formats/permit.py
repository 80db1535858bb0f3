"""How a reader asks whether it may open a file that it found by itself."""

from collections.abc import Callable
from pathlib import Path

Permit = Callable[[Path], Path]
"""Gives the path back, or raises if it may not be read. `Path` itself permits everything."""
