"""The panels of the Calibrate page."""
