"""Side-by-side benchmarks."""

import vga_common  # noqa: F401  # It turns telemetry off, before any module here loads a library.
