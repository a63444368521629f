"""What a screenshot is: pixels, text, elements, referents and the prompt. No torch, no HTTP."""

import vga_common  # noqa: F401  # It turns telemetry off, before any module here loads a library.
