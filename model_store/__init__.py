"""Immutable model versions, aliases, gated promotion and verified pulls."""

import vga_common  # noqa: F401  # It turns telemetry off, before any module here loads a library.
