"""Predicting where everyone goes next."""
