"""What every package needs: the input error, safe outputs, pinned models and interruptible work."""

from vga_common import telemetry

telemetry.turn_off()
