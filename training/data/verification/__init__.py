"""Checking a sample's answers against its screen."""
