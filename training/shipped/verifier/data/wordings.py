"""Requests made by rule that repeat a screen's own words, as a tester's steps mostly do, or nearly do."""

from collections.abc import Iterator, Sequence
from random import Random

from screens.language.words import spelling
from screens.perception.document import Element

_PLACES = ("page", "screen", "app", "form", "view")
_QUOTED = ('The {place} says "{}"', 'The {place} shows "{}"', 'I see "{}"', '"{}" is displayed',
           'The text "{}" appears', 'The {place} should contain "{}"', 'It reads "{}" somewhere',
           'A message says "{}"', 'There is a note saying "{}"')  # fmt: skip
_REPORTED = ("A message says that {}", "The {place} says that {}", "It tells me that {}", "{}",
             "A notice states that {}", "The user is told {}")  # fmt: skip
_LISTED = ("{} is in the {list}", "The {list} shows {}", "The {list} contains {}", "{} is still there",
           "{} appears in the {list}", "{} has been added to the {list}")  # fmt: skip
_UNLISTED = ("{} is not in the {list}", "{} is no longer in the {list}", "The {list} does not show {}",
             "{} has been removed", "{} has disappeared from the {list}")  # fmt: skip
_PAIRS = (
    ("The list has {{{}}} and {{{}}}", ""),
    ("Both {{{}}} and {{{}}} are shown", ""),
    ("I can see {{{}}} and {{{}}}", ""),
    ("{{{} is listed}}, but {{{} is not}}", "not "),
    ("{{{} is visible}} and {{{} isn't}}", "not "),
)
_OPENED = ("The {} {place} is open", "The {} {place} is shown", "I am on the {} {place}", "We land on {}")
_FIELDS = ("{}", "{}", "the {} field", "the {} box", "the {} input")


def wording_lines(shown: Sequence[Element], strangers: Sequence[str], random: Random) -> Iterator[str]:
    """`strangers` are labels from other screens."""
    texts = [spelling(element.text) for element in shown]

    def holders(phrase: str) -> str:
        found = (e.id for e, text in zip(shown, texts, strict=True) if spelling(phrase) in text)
        return "/".join(map(str, found)) or "none"

    def line(frames: Sequence[str], phrase: str, test: str = "exists") -> str:
        words = {"place": random.choice(_PLACES), "list": random.choice(("list", "list", "results", "table"))}
        return f"T| {random.choice(frames).format(phrase, **words)} | {test} {holders(phrase)}"

    written = [e for e, text in zip(shown, texts, strict=True) if len(text) > 3 and e.kind != "key"]
    strangers = [text for text in strangers if holders(text) == "none"]
    if not written or not strangers:
        return
    for _ in range(2):
        yield line(_QUOTED, _excerpt(random.choice(written).text, strangers, random))
    if sentences := [e for e in written if len(e.text.split()) > 3]:
        said = _excerpt(random.choice(sentences).text, strangers, random)
        yield line(_REPORTED[: 3 if said.count(" ") < 3 else None], said[0].lower() + said[1:])
    if names := [e.text for e in written if len(e.text) < 30 and e.group and not e.role]:
        first, second = (random.choice(random.choice((names, names, strangers))) for _ in range(2))
        yield line(_LISTED, first)
        yield line(_UNLISTED, second, "not exists")
        frame, negated = random.choice(_PAIRS)
        if first != second:
            program = f"exists {holders(first)} & {negated}exists {holders(second)}"
            yield f"T| {frame.format(first, second)} | {program}"
    if titles := [e.text for e in written if e.role == "title" and len(e.text) < 30]:
        yield line(_OPENED, random.choice((titles[0], titles[0], random.choice(strangers))))
        # A row or a button that leads to a page does not show that the page is open.
        ways = [e.text for e in written if e.kind in ("text", "button") and e.group and len(e.text) < 20]
        if ways := [way for way in ways if all(spelling(way) not in spelling(title) for title in titles)]:
            yield f"T| {random.choice(_OPENED).format(random.choice(ways), place='page')} | exists none"
    fields = [e for e in shown if e.kind == "field" and 2 < len(e.label) < 30]
    if fields := [e for e in fields if sum(other.label == e.label for other in fields) == 1]:
        field = random.choice(fields)
        yield f"tap| {random.choice(_FIELDS).format(field.label.rstrip(': *'))} | tap {field.id}"


def _excerpt(text: str, strangers: Sequence[str], random: Random) -> str:
    """Its first words, now and then with one of them changed."""
    own = text.rstrip(".!:").split()[: random.randint(5, 12)] or [text]
    if random.random() < 0.4:
        place = random.randrange(len(own))
        own[place] = random.choice((random.choice(random.choice(strangers).split()), f"not {own[place]}"))
    return " ".join(own)
