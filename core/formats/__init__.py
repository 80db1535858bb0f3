"""One module for each outside file format."""
