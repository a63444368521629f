"""The model being served, and what `auto` chooses for it."""

from dataclasses import dataclass
from typing import Literal

from model_store.records import FULL_PATH, PICK, default_path, fastest_accurate_path, trust_in_points
from model_store.resolve import ResolvedModel
from screens.language.query import Task
from screens.prompt.prompter import Picture, Prompter
from screens.screen import Screen

Resolution = Literal["auto", "336", "anyres"]

# Past this ratio of its sides, a capture is squeezed until no view of it can be read.
_LONG_CAPTURE = 3


@dataclass(frozen=True)
class ServedModel:
    resolved: ResolvedModel
    prompter: Prompter
    on_demand: bool = False
    """Whether it runs only for what the screen leaves open, as suits a small model on the gateway's CPU."""
    approximate: bool = False
    """Whether its accuracy was measured with int8 weights and merged patches, so that a CPU may use them."""

    @property
    def passes_above(self) -> float | None:
        """The log-odds from which this version's "yes" may pass a statement, if that was measured."""
        measured = (row.own.passes_above for row in reversed(self.resolved.evaluations) if row.own)
        return next((threshold for threshold in measured if threshold is not None), None)

    @property
    def picks(self) -> bool:
        """Whether `locate` measured better where this version picks an element by number."""
        return default_path(self.resolved.evaluations, "locate") == PICK

    def trust(self, picture: Picture, picked: bool) -> float | None:
        """How often its unconfirmed points were right when it was asked like this, if often enough."""
        evaluations = self.resolved.evaluations
        if picked:
            return trust_in_points(evaluations, PICK)
        return trust_in_points(evaluations, ("336" if picture.single else "anyres", picture.with_text))

    def picture(
        self, screen: Screen, task: Task, resolution: Resolution, screen_text: bool | None
    ) -> Picture:
        """How to show a screen. The model's evaluations decide each option that the caller left unset."""
        if task == "locate" and not self.prompter.family.coordinate_scale:
            task = "answer"  # The model is not run, so there is nothing to measure.
        # The threshold on a model's "yes" is measured on the full path.
        path = (
            None
            if task == "check" and self.passes_above is not None
            else fastest_accurate_path(self.resolved.evaluations, task)
        )
        measured, measured_text = path or FULL_PATH
        chosen = measured if resolution == "auto" else resolution
        if screen_text is None:
            too_long = max(screen.size) > _LONG_CAPTURE * min(screen.size) and max(screen.size) > 3000
            screen_text = (measured_text and chosen == measured) or too_long
        return Picture(screen, single=chosen == "336", with_text=screen_text)
