"""The panels of the match page."""
