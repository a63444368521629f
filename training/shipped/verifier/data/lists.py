"""Requests made by rule about the items of a list: how many, in what order, and what stands in each."""

from collections.abc import Iterator
from random import Random

from screens.grounding import facts
from screens.grounding.choices import whole
from screens.grounding.layout import Layout, members
from screens.language.numbers import numbers

_ITEMS = ("item", "row", "entry", "option", "result", "one")
_SECTIONS = (
    "ask| How many {things} are under {name}? | count read {ids}",
    "ask| How many {things} does the {name} section have? | count read {ids}",
    "T| The {name} section has [{n}] {things} | count = {ids}",
    "T| [{n}] {things} are listed under {name} | count = {ids}",
    "ask| List the {things} under {name} | all read {ids}",
    "tap| the first {thing} under {name} | tap {first}",
    "tap| the last {thing} in the {name} section | tap {last}",
    "ask| Which section is {member} in? | read {heading}",
    "T| {member} is in the [{name}] section | = {heading}",
)
_NEXT = (
    "tap| the {thing} {way} {name} | tap {next}",
    "ask| Which {thing} comes {way} {name}? | read {next}",
    "T| The {thing} {way} {name} is [{claimed}] | = {next}",
)
_WAYS = {-1: ("above", "right above", "before", "just before"), 1: ("below", "under", "after", "right after")}
_ENDS = {0: ("first", "higher up", "earlier", "nearer the top"), -1: ("last", "lower down", "later")}
_WINNERS = {
    "highest_name": ("is higher", "shows more", "has the bigger number", "has more", "is the larger"),
    "lowest_name": ("is lower", "shows less", "has the smaller number", "has fewer", "is the smaller"),
}
_HOLDING = {
    "has": ("contains", "mentions", "includes"),
    "starts": ("starts with", "begins with"),
    "ends": ("ends with", "ends in"),
}


def list_lines(layout: Layout, random: Random) -> Iterator[str]:
    elements = layout.elements
    texts = [element.text.casefold() for element in elements]
    for series, own in members(layout.series).items():
        titles = list(dict.fromkeys(_title(layout, i) for i in own))
        if not series or len(titles) < 2 or elements[own[0]].layer != "app" or elements[own[0]].kind == "tab":
            continue
        if all(layout.rows[i] or layout.cards[i] for i in own) and all(texts[i] for i in titles):
            yield from _of_section(layout, own[0], titles, random)
            named = [i for i in titles if 2 < len(texts[i]) < 30 and texts.count(texts[i]) == 1]
            if len(named) > 1:
                yield from _of_order(layout, titles, named, random)
                yield from _of_two(layout, random.sample(named, 2), random)
                yield from _of_row(layout, random.choice(named), random)


def _title(layout: Layout, index: int) -> int:
    card = layout.cards[index]
    whole = card and any(group.kind == "list" and group.id < card for group in layout.homes[index])
    return layout.titles[layout.cards.index(card) if whole else index]


def _of_section(layout: Layout, start: int, titles: list[int], random: Random) -> Iterator[str]:
    heading = layout.elements[start - 1]
    alone = start and not (layout.series[start - 1] or layout.rows[start - 1]) and not heading.role
    if not (alone and heading.kind == "text" and 2 < len(heading.text) < 25 and heading.layer == "app"):
        return
    thing = random.choice(_ITEMS[:4])
    for line in random.sample(_SECTIONS, 2):
        yield line.format(
            thing=thing,
            things="entries" if thing == "entry" else f"{thing}s",
            name=heading.text,
            n=max(len(titles) + random.choice((-1, 0, 0, 1)), 2),
            ids=",".join(str(i + 1) for i in titles),
            first=titles[0] + 1,
            last=titles[-1] + 1,
            member=layout.elements[random.choice(titles)].text[:30],
            heading=start,
        )


def _of_order(layout: Layout, titles: list[int], named: list[int], random: Random) -> Iterator[str]:
    pair, end, step = random.sample(named, 2), random.choice(list(_ENDS)), random.choice(list(_WAYS))
    first, second = (layout.elements[i].text for i in pair)
    where = random.choice(_ENDS[end])
    yield f"ask| Which is {where} in the list, {first} or {second}? | read {sorted(pair)[end] + 1}"
    if 0 <= (place := titles.index(pair[0]) + step) < len(titles):
        yield random.choice(_NEXT).format(
            thing=random.choice(_ITEMS),
            way=random.choice(_WAYS[step]),
            name=first,
            claimed=second,
            next=titles[place] + 1,
        )


def _of_two(layout: Layout, titles: list[int], random: Random) -> Iterator[str]:
    """Only the two that are named take part, and not their whole list."""
    values = [[i for i in layout.mates(t) if i != t and numbers(layout.elements[i].text)] for t in titles]
    if any(len(own) != 1 for own in values):
        return
    (a,), (b,) = values
    if facts.amounts(layout, [whole(layout, a), whole(layout, b)]):
        first, second = (layout.elements[i].text for i in titles)
        scope = random.choice(list(_WINNERS))
        wins = random.choice(_WINNERS[scope])
        for question in f"Which {wins}, {first} or {second}?", f"Of {first} and {second}, which one {wins}?":
            yield f"ask| {question} | {scope} read {min(a, b) + 1},{max(a, b) + 1}"
        if "the" not in wins:
            sign = ">" if scope == "highest_name" else "<"
            yield f"T| {first} {wins} than {second} | {sign} {a + 1} {b + 1}"


def _of_row(layout: Layout, title: int, random: Random) -> Iterator[str]:
    name = layout.elements[title].text
    details = [i for i in layout.mates(title) if i != title and layout.elements[i].text]
    if not details:
        return
    index = random.choice(details)
    text = layout.elements[index].text
    if len(text) < 25 and sum(element.text == text for element in layout.elements) == 1:
        yield f"ask| Which {random.choice(_ITEMS)} shows {text}? | read {title + 1}"
        yield f"tap| the {random.choice(_ITEMS)} with {text} | tap {title + 1}"
    if len(details) == 1 and len(text) < 40:
        yield f"T| {name} {random.choice(('shows', 'reads', 'has', 'is at'))} [{text}] | = {index + 1}"
    if len(details) == 1 and len(pieces := text.split()) > 2 and not numbers(text):
        test = random.choice(list(_HOLDING))
        word = {"has": random.choice(pieces), "starts": pieces[0], "ends": pieces[-1]}[test]
        yield f'T| The text under {name} {random.choice(_HOLDING[test])} "[{word}]" | {test} {index + 1}'
