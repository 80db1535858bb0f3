"""Pure functions from a table to a Plotly figure or a pydeck deck."""
