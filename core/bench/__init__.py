"""Benchmarks: the source of every figure in the docs."""
