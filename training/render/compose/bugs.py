"""Bugs: each changes one thing on a page, and says which nodes differ."""

from dataclasses import dataclass, replace
from decimal import Decimal

from training.render.compose import blocks
from training.render.compose.node import Node
from training.render.compose.parts import Parts
from training.render.content.numbers import Number
from training.render.truth import Bug


@dataclass(frozen=True)
class Edit:
    before: list[Node]
    after: list[Node]


def targets(bug: Bug, page: Node) -> list[Node]:
    """The nodes that this bug can strike."""
    nodes = list(page.walk())
    amounts = [(node, node.number) for node in nodes if node.kind == "text" and node.number]
    match bug:
        case "digit":
            return [node for node, _ in amounts]
        case "sign":
            return [node for node, n in amounts if n.value and (n.money or n.plus or "°" in n.unit)]
        case "currency":
            return [node for node, number in amounts if number.money]
        case "toggle":
            return [node for node in nodes if node.kind in ("switch", "checkbox") and node.enabled]
        case "disabled_button":
            return [node for node in nodes if node.type == "button" and node.enabled]
        case "row_missing" | "row_added" | "order":
            return [node for node in nodes if node.group == "list" and len(node.children) >= 3]
        case "error_banner" | "spinner":
            return [page]


def strike(bug: Bug, ui: Parts, target: Node) -> Edit:
    """Changes the page in place. For `row_added` it removes a row, and the caller swaps the two screens."""
    match bug:
        case "digit" | "sign" | "currency":
            assert target.number
            target.number = _miscount(bug, ui, target.number)
            target.text = ui.formats.show(target.number)
        case "toggle":
            target.checked = not target.checked
        case "disabled_button":
            target.enabled = False
        case "row_missing" | "row_added":
            return Edit([target.children.pop(ui.rng.randrange(len(target.children)))], [])
        case "order":
            at = ui.rng.randrange(len(target.children) - 1)
            pair = target.children[at : at + 2]
            target.children[at : at + 2] = pair[::-1]
            return Edit(pair, pair[::-1])
        case "error_banner" | "spinner":
            added = ui.banner("error") if bug == "error_banner" else blocks.loading(ui)
            # It goes above or below all of the main content.
            target.children.insert(0 if ui.chance(0.7) else len(target.children), added.into("main"))
            return Edit([], [added])
    return Edit([target], [target])


def _miscount(bug: Bug, ui: Parts, number: Number) -> Number:
    if bug == "sign":
        return replace(number, value=-number.value)
    if bug == "currency":
        # The new currency has as many decimals as the old one, so the digits do not change.
        others = ("USD", "EUR", "GBP", "INR") if number.places else ("JPY", "KRW")
        return replace(number, unit=ui.rng.choice([code for code in others if code != number.unit]))
    sign, digits, exponent = number.value.as_tuple()
    at = ui.rng.randrange(len(digits))
    digit = ui.rng.choice([d for d in range(0 if at else 1, 10) if d != digits[at]])
    return replace(number, value=Decimal((sign, (*digits[:at], digit, *digits[at + 1 :]), int(exponent))))
