"""Fits the small models that ship in `screens/weights`."""
