"""One script for each page: widgets and layout only."""
