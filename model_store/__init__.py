"""Immutable model versions, aliases, gated promotion and verified pulls."""

import screens  # noqa: F401  # It turns telemetry off, before any module here loads a library.
