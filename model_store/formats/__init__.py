"""Checkpoints on disk: checking, merging and converting them."""
