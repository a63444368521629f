"""The servers that an evaluation asks."""
