"""From samples to the packed batches of each step."""
