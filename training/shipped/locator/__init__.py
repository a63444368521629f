"""Fits the weights of `screens.grounding.locate`: `python -m training.shipped.locator --help`."""
