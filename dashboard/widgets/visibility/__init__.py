"""The three views of the Visibility page, and what they share."""
