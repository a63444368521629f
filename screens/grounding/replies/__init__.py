"""Turns what the verifier found into the reply for each task."""
