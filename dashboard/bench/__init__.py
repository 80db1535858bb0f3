"""Benchmarks that need the dashboard. Each has `run(data, progress)`, like those of `core.bench.suites`."""
