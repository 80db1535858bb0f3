"""One module for each benchmark, each with `run(data: Path | None, progress: Progress) -> list[Results]`.

`data` is the folder of real data that the user named. A suite measures what it finds there and notes what it lacks.
"""
