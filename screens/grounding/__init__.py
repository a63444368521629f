"""Checking a request, and any model's reply to it, against the screen."""
