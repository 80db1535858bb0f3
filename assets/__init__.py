"""Model weights, their cards and the logo."""
