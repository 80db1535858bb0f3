"""Fine-tuning a detector on labelled clips. Only `training` imports torch."""
