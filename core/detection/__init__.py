"""Finding people and the ball in frames."""
