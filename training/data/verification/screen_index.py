"""A screen with its look-ups cached, since checking its samples repeats them many times."""

from collections.abc import Callable
from functools import cache, cached_property, partial

from screens.geometry import Box
from screens.grounding.finding import Finding
from screens.grounding.grounder import Grounder
from screens.grounding.mentions import Hit, element_at, find_text
from screens.language.words import words
from screens.perception.document import Element
from screens.screen import Screen
from training.data.verification.color_names import ColorNames, color_names
from training.data.writing.outline import visible_nodes

_WELL_READ = 0.985


class ScreenIndex:
    def __init__(self, screen: Screen, grounder: Grounder, app: str = "", warning: str = "") -> None:
        self.screen, self.grounder, self.app, self.warning = screen, grounder, app, warning
        self.saying: Callable[[str], list[Hit]] = cache(partial(find_text, elements=screen.elements))
        self.aimed_at: Callable[[Box], Element | None] = cache(
            partial(element_at, elements=screen.elements, size=screen.size)
        )
        self.locate: Callable[[str], Finding] = cache(lambda asked: grounder.locate(screen, asked).finding)
        self.colors: Callable[[Element], ColorNames] = cache(partial(color_names, screen.shot.pixels))

    @cached_property
    def node_boxes(self) -> list[Box]:
        return [node.box for node in visible_nodes(self.screen)]

    @cached_property
    def text(self) -> str:
        """All of it, in reading order."""
        return " ".join(element.text for element in self.screen.elements)

    @cached_property
    def words(self) -> list[str]:
        return [word.text for word in words(self.text)]

    def asks_for_a_tap(self, question: str) -> bool:
        return self.grounder.verifier.parse(question).task == "locate"


def is_well_read(element: Element) -> bool:
    return all(line.score >= _WELL_READ for line in element.lines)
