"""Draws phone screens in Chromium, each with the exact truth about what it shows. See docs/rendering.md."""

from training.render.run import render

__all__ = ["render"]
