"""Simulated matches with exact ground truth."""
