"""Group activity recognition."""
