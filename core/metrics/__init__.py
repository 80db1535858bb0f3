"""Scores that keep the events behind them."""
