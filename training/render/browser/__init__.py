"""Chromium: what it needs, how it draws a page, and what it measures there."""
