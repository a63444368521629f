"""Files that the first release wrote, which every later one must still open."""

from pathlib import Path

RELEASED = Path(__file__).parent
