"""From pixels to metres, and what is measured in metres."""
