"""Trains and scores the two networks that read a screen as a document."""
