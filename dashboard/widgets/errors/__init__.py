"""The parts of the Tracking errors page."""
