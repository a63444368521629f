"""Screens as trees of components, before any kit draws them."""
