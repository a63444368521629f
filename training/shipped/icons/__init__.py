"""Trains the icon classifier that ships in screens/weights."""
