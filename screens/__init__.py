"""What a screenshot is: pixels, text, elements, referents and the prompt. No torch, no HTTP."""

from screens import telemetry

telemetry.turn_off()
