"""Touchline's computation and storage, usable from a notebook."""
