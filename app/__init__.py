"""The gateway, its engines and the command line."""

import screens  # noqa: F401  # It turns telemetry off, before any module here loads a library.
