"""One module for each kind of job, each with `run(job: JobContext)`."""
