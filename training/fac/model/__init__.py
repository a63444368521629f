"""The model as training runs it."""
