"""How much of a question or statement a screen shows, and where."""

from collections.abc import Sequence

from screens.grounding.mentions import words
from screens.perception.document import Element

# Function words, and words that people use about any screen, say nothing about this one.
_STOP_WORDS = frozenset(
    """a an the this that these those there here it its s i me my we you your is are was were be been being
    am do does did has have had can could will would should of in on at to for from by with as and or
    than which what who when where why how many much any some see seen screen page app application show
    shows shown showing display displays displayed visible appear appears present exist exists contain
    contains read reads say says listed given mentioned available offered currently set called named
    labelled labeled titled""".split()  # noqa: SIM905
)
_STEM = 5  # Words that share this many first letters count as forms of one word.


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in _STOP_WORDS]


def stems(text: str) -> set[str]:
    return {word if word[-1].isdigit() else word.removesuffix("s")[:_STEM] for word in content_words(text)}


def _element_stems(element: Element) -> set[str]:
    return stems(f"{element.text} {element.name} {element.kind}")


def share_shown(phrase: str, elements: Sequence[Element]) -> float:
    """The share of the phrase's content words that these elements say."""
    wanted = stems(phrase)
    shown = set().union(*map(_element_stems, elements))
    return len(wanted & shown) / len(wanted) if wanted else 0.0


def nearness(element: Element, phrase: str, elements: Sequence[Element]) -> float:
    """1 if the phrase's words stand in the element or on its row, falling to 0 a few lines away."""
    wanted = stems(phrase)
    best = dict.fromkeys(wanted, 0.0)
    found = set()
    line = max((line.box.height for line in element.lines), default=element.content.height) or 1
    for other in elements:
        if shared := wanted & _element_stems(other):
            box, here = other.content, element.content
            rows = max(box.y1 - here.y2, here.y1 - box.y2, 0) / line
            columns = max(box.x1 - here.x2, here.x1 - box.x2, 0) / line
            closeness = max(1 - rows / 4 - columns / (8 if rows else 100), 0)
            found |= shared
            best |= {stem: max(best[stem], closeness) for stem in shared}
    return sum(best.values()) / len(found) if found else 0.0
