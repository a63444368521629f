"""Datasets, evaluation, and the fitting of the small models that ship in the package."""

import vga_common  # noqa: F401  # It turns telemetry off, before any module here loads a library.
