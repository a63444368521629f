"""What a run has measured, and the ratios that follow from it."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from pydantic import TypeAdapter

STOCK, TUNED, LLAMA, TRANSFORMERS = "stock vLLM", "tuned vLLM", "llama.cpp", "transformers serve"
ON_VLLM, LOCAL = OURS = "VGA on vLLM", "VGA local"

NEW = "New screen"
BY_MODEL = "New screen, through chat"
ANYRES = "New screen at anyres"
TEXT_FIRST = "Next question, text first"
IMAGE_FIRST = "Next question, image first"
LOCATE = "Locate on a new screen"
LONG = "100 tokens on a new screen"
TOKEN = "Each further token"
EPISODE = "Episode of five screens"
CROWD = "Eight callers at once"
FRONT_CPU = "CPU in front of the model"
GENERATED = "Tokens really generated, of the 100"
REPEATED = "Share of that reply that repeats itself"
COLD_ANSWER, COLD_LOCATE = "`vga ask` from cold: a question", "`vga ask` from cold: locate"

HEIGHTS, NODES = (2250, 9000), (500, 5000)
TALL_ANSWER, TALL_LOCATE = "A question, {} pixels tall", "Locate, {} pixels tall"
HIERARCHY = "Locate on a screen already read, with {} nodes"

_FAR_SLOWER = 1.5


@dataclass
class Contender:
    settings: str = ""
    rows: dict[str, list[float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass
class Results:
    setting: str
    screens: str
    """A hash of the screenshots."""
    contenders: dict[str, Contender] = field(default_factory=dict)

    def typical(self, name: str, row: str) -> float | None:
        if row in (BY_MODEL, ANYRES) and name not in OURS:  # A peer has one way to take a new screen.
            row = NEW
        values = self.contenders.get(name, Contender()).rows.get(row)
        # Garbage collection falls on few requests, but all pay for it.
        return (mean if row == FRONT_CPU else median)(values) if values else None

    def best_peer(self, row: str) -> float | None:
        peers = (name for name in self.contenders if name not in OURS)
        return min(filter(None, (self.typical(name, row) for name in peers)), default=None)

    def ratios(self, name: str, row: str) -> tuple[float | None, float | None]:
        """To stock vLLM, and to the best peer."""
        ours, stock, best = self.typical(name, row), self.typical(STOCK, row), self.best_peer(row)
        return ours and stock and stock / ours, ours and best and best / ours

    def outrun(self, name: str, row: str) -> bool:
        """Whether a peer is so slow on a new screen that it cannot be the best in a row made of them."""
        own = self.typical(name, NEW)
        if not own or name in OURS:
            return False
        if row == EPISODE and (self.typical(name, IMAGE_FIRST) or 0) > own / 2:
            own *= 3  # With no prompt cache it reads 15 screens, not 5.
        rivals = (peer for peer in self.contenders if peer not in OURS and self.typical(peer, row))
        return any(own > _FAR_SLOWER * (self.typical(peer, NEW) or own) for peer in rivals)

    def save(self, file: Path) -> None:
        file.write_bytes(TypeAdapter(Results).dump_json(self, indent=1))

    def resume(self, file: Path) -> None:
        """Take over an earlier run's contenders."""
        earlier = TypeAdapter(Results).validate_json(file.read_bytes())
        if earlier.setting != self.setting:
            raise ValueError(f"it is of {earlier.setting}, and this run is of {self.setting}")
        if earlier.screens != self.screens:
            raise ValueError("it is of other screenshots")
        self.contenders = earlier.contenders
