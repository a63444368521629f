"""Flows in plain words on real web apps, with the DOM as the judge."""
