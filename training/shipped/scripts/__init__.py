"""Trains and measures the networks of `screens.perception.text.scripts`."""
