"""Library, runs and jobs: the only code that owns stored state."""
