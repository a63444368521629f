"""Soak, routing and fuzzing runs."""
