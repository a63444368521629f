"""The components that screens are made of."""

import itertools
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from training.render.compose.node import Node
from training.render.content.numbers import Formats, Number
from training.render.content.words import Phrase, Words
from training.render.style.theme import Theme
from training.render.truth import GroupKind, Kind, Role

Say = Phrase | str
"""A plain string is shown as it is, in every language."""
Maybe = Node | None

_COMMON_ICONS = (
    "search", "settings", "share", "edit", "delete", "add", "filter", "bell", "heart", "star", "bookmark",
    "cart", "refresh", "download", "upload", "info", "help", "person", "camera", "calendar", "sort", "grid",
    "copy", "link", "flag", "print", "qr", "mic", "location", "mail", "phone", "close", "archive", "attach",
    "lock", "chat", "map", "folder", "clock", "thumb_up", "logout", "check", "tag", "gift", "globe", "home",
)  # fmt: skip


class Parts:
    def __init__(self, rng: Random, theme: Theme, words: Words, formats: Formats, *, brief: bool) -> None:
        self.rng, self.theme, self.formats = rng, theme, formats
        self.say, self.pick = words.say, words.pick
        self.brief = brief
        """Lists are kept short, so that the whole screen is likely to fit."""
        self.today = date(2024, 1, 1) + timedelta(rng.randrange(1200))
        self._keys = itertools.count()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def some(self, least: int, most: int) -> range:
        return range(self.rng.randint(least, min(most, max(least, 4)) if self.brief else most))

    def any_icon(self) -> str:
        return self.rng.choice(_COMMON_ICONS)

    def number(self, low: float, high: float, unit: str = "", places: int = 0, plus: bool = False) -> Number:
        # Adding zero turns a negative zero into a plain one.
        return Number(Decimal(f"{self.rng.uniform(low, high):.{places}f}") + 0, unit, plus=plus)

    def price(self, low: float = 1, high: float = 200, *, sign: int = 1, plus: bool = False) -> Number:
        dollars = low * (high / low) ** self.rng.random()
        if self.chance(0.5):
            dollars = int(dollars) + self.rng.choice((0, 0.5, 0.99, 0.9))
        return self.formats.money(sign * dollars, plus=plus)

    def box(
        self, macro: str, children: Iterable[Maybe] = (), group: GroupKind | None = None, **style: Any
    ) -> Node:
        return Node(macro, next(self._keys), group=group, children=[c for c in children if c], style=style)

    def element(self, macro: str, kind: Kind, say: Say = "", icon: str = "", **style: Any) -> Node:
        text, english = (say, "") if isinstance(say, str) else say[:2]
        return Node(macro, next(self._keys), kind, text=text, english=english, icon=icon, style=style)

    def stack(self, *children: Maybe, **style: Any) -> Node:
        return self.box("stack", children, **style)

    def line(self, *children: Maybe, group: GroupKind | None = None, **style: Any) -> Node:
        return self.box("line", children, group, **style)

    def card(self, *children: Maybe, **style: Any) -> Node:
        return self.box("card", children, "card", **style)

    def text(self, say: Say | Number, role: Role = "body", **style: Any) -> Node:
        number = say if isinstance(say, Number) else None
        shown = self.formats.show(say) if isinstance(say, Number) else say
        node = self.element("text", "text", shown, **style)
        node.role, node.number = role, number
        return node

    def value(self, say: Say | Number, label: Maybe, **style: Any) -> Node:
        return self.text(say, "value", **style).named(label)

    def note(self, say: Say | Number, **style: Any) -> Node:
        return self.text(say, "secondary", **style)

    def sentence(self) -> Node:
        """A sentence with a link in it."""
        link = self.element("link", "link", self.pick("links"), underline=self.chance(0.5))
        link.enabled = True
        before = self.pick("lead_ins").text + " "
        after = " " + self.pick("endings").text if self.theme.language == "en" and self.chance(0.4) else ""
        node = self.text(before + link.text + after, "body", before=before, after=after, size=0.88)
        node.children = [link]
        return node

    def icon(self, name: str, **style: Any) -> Node:
        return self.element("icon", "icon", icon=name, **style)

    def tool(self, name: str, *, enabled: bool = True, **style: Any) -> Node:
        """A bare icon that can be tapped."""
        node = self.icon(name, tool=True, **style)
        node.enabled = enabled
        return node

    def button(self, say: Say, variant: str = "", icon: str = "", off: float = 0.2, **style: Any) -> Node:
        """`off` is the chance that it is disabled."""
        variant = variant or self.rng.choice(("filled", "filled", "tonal", "outlined", "text"))
        if not icon and isinstance(say, Phrase) and self.chance(0.25):
            icon = say.icon
        node = self.element("button", "button", say, icon, variant=variant, **style)
        node.enabled = not self.chance(off)
        return node

    def round_button(self, icon: str, label: Maybe = None, off: float = 0.08, **style: Any) -> Node:
        node = self.element("round_button", "button", icon=icon, **style).named(label)
        node.enabled = not self.chance(off)
        return node

    def toggle(self, kind: Kind, label: Maybe, checked: bool | None = None, off: float = 0.15) -> Node:
        node = self.element(kind, kind).named(label)
        node.checked = self.chance(0.5) if checked is None else checked
        node.enabled = not self.chance(off)
        return node

    def gauge(self, kind: Kind, label: Maybe = None) -> Node:
        """A slider or a progress bar."""
        node = self.element(kind, kind).named(label)
        node.fraction = self.rng.randint(4, 98) / 100
        node.enabled = not self.chance(0.15) if kind == "slider" else None
        return node

    def spinner(self) -> Node:
        return self.element("spinner", "spinner", size=self.rng.randint(22, 48), turn=self.rng.randrange(360))

    def image(self, emoji: str = "", **style: Any) -> Node:
        seed = self.rng.getrandbits(32)
        return self.element("image", "image", seed=seed, emoji=emoji, hue=seed % 360, **style)

    def avatar(self, name: Phrase, size: int, *, letter: bool) -> Node:
        node = self.image(width=size, round=True)
        node.text = name.text[0].upper() if letter else ""
        return node

    def badge(self, owner: Maybe, say: Say | None = None, **style: Any) -> Node:
        count = self.rng.choice((1, 2, 3, self.rng.randint(4, 99)))
        node = self.element("badge", "badge", str(count) if say is None else say, **style).named(owner)
        node.number = Number(Decimal(count)) if say is None else None
        return node

    def field(self, label: Say | None, value: Say = "", hint: Say = "", **style: Any) -> Node:
        node = self.element(style.pop("macro", "field"), "field", value, **style)
        node.placeholder = hint if isinstance(hint, str) else hint.text
        node.enabled, node.focused = True, False
        if label:
            node.label = self.text(label, "secondary", bare=True).into("label")
            node.children.append(node.label)
        return node

    def search(self, hint: str = "Search", icon: str = "search") -> Node:
        query = self.pick("products" if icon else "messages") if self.chance(0.45) else ""
        node = self.field(None, query, self.say(hint), macro="search")
        node.children += [self.icon(icon).into("lead")] if icon else []
        if self.chance(0.5):
            node.children.append(self.tool("close" if query and icon else "mic").into("trail"))
        return node

    def chips(self) -> Node:
        selectable, chips = self.chance(0.8), []
        for _ in self.some(3, 7):
            chip = self.element("chip", "button", self.pick("chips"))
            chip.enabled = True
            chip.selected = self.chance(0.35) if selectable else None
            chips.append(chip)
        if selectable:
            # Selection shows only by contrast, so the first three chips include one of each state.
            first, second = self.rng.sample(chips[:3], 2)
            first.selected, second.selected = True, False
        return self.line(*chips, wrap=self.brief or self.chance(0.5), gap=8, scroll=True)

    def tabs(self, macro: str, phrases: Sequence[Phrase], *, icons: bool = False, texts: bool = True) -> Node:
        chosen = self.rng.randrange(len(phrases))
        tabs = [self.element("tab", "tab", p if texts else "", p.icon if icons else "") for p in phrases]
        for index, tab in enumerate(tabs):
            tab.selected, tab.enabled = index == chosen, True
        return self.box(macro, tabs, "tab_bar")

    def segments(self, macro: str = "segments") -> Node:
        return self.tabs(macro, [self.pick("tabs") for _ in self.some(2, 4 if macro == "tabs" else 3)])

    def stepper(self, label: Node) -> tuple[Node, Node]:
        """The stepper, and the value in it."""
        count = self.value(self.number(1, self.rng.choice((3, 12))), label)
        less, more = (
            self.round_button(icon, label, 0, size=30, variant="tonal") for icon in ("remove", "add")
        )
        less.enabled = count.text != "1"
        return self.box("stepper", (less, count, more)), count

    def row(
        self, *body: Maybe, lead: Sequence[Maybe] = (), trail: Sequence[Maybe] = (), **style: Any
    ) -> Node:
        leading = [node.into("lead") for node in lead if node]
        trailing = [node.into("trail") for node in trail if node]
        return self.box("row", (*leading, *body, *trailing), "row", **style)

    def rows(self, rows: Iterable[Node], heading: Say | None = None, **style: Any) -> Node:
        title = self.text(heading, "heading", section=True) if heading else None
        return self.box("section", (title, self.box("list", rows, "list", **style)), bleed=True)

    def pair(self, label: Say, value: Say | Number, collection: str, **style: Any) -> Node:
        """A label with its value, without a list's padding."""
        name = self.text(label, "body", grow=True, **style)
        shown = self.value(value, name, **style)
        return self.line(name, shown, group="row").holds(collection, label=name, value=shown)

    def banner(self, tone: str) -> Node:
        """The tone is error, info or success."""
        failed = tone == "error"
        message = self.text(self.pick("errors" if failed else "notices"), "error" if failed else "body")
        message.style = {"bare": True, "grow": True}
        icon = self.rng.choice(("error", "warning")) if failed else tone
        parts = (
            self.icon(icon, bare=True) if self.chance(0.6) else None,
            message,
            self.tool("close", bare=True) if self.chance(0.3) else None,
        )
        variant = self.rng.choice(("soft", "soft", "solid", "edged", "outlined"))
        return self.box("banner", parts, "error" if failed else "banner", tone=tone, variant=variant)
