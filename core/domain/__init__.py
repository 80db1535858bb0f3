"""The types that cross every boundary. Imports nothing else of Touchline."""
