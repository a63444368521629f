"""What a request means: which elements it is about, and what it asks of them."""

from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple, get_args

Task = Literal["locate", "answer", "check"]
TASKS: tuple[Task, ...] = get_args(Task)
COLORS = ("black", "white", "gray", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")

Extreme = Literal["lowest", "highest", "lowest_name", "highest_name"]
"""`lowest_name` is the name that stands beside the lowest value."""
Scope = Literal["one", "all", "any", "count", "sum", Extreme]
"""How a clause takes its elements."""

Demand = Literal["tap", "read", "state", "difference", "guide", "explain"]
"""What a request that is no statement wants. `guide` asks how to do something."""
State = Literal["on", "enabled", "filled"]
Comparison = Literal["=", ">", "<", ">=", "<="]
Holding = Literal["has", "starts", "ends"]
Place = Literal["above", "below", "left", "right", "before", "after"]
Condition = Literal[
    "exists", "color", "dark", "ascending", "descending", "judge", State, Comparison, Holding, Place
]
"""What a statement claims. `dark` is of the theme. `judge` cannot be computed: "this is a login screen"."""
Test = Literal[Demand, Condition]
_DEMANDS = get_args(Demand)

Span = tuple[int, int]


class Form(NamedTuple):
    """The logic of a clause. "Both prices are under $5" is `all`, `<` and a value."""

    scope: Scope
    test: Test
    negated: bool = False
    against: Literal["", "value", "element"] = ""
    """What the subject is held against: a value in the clause, or another element."""

    @property
    def task(self) -> Task:
        return "locate" if self.test == "tap" else "answer" if self.test in _DEMANDS else "check"


def _forms() -> tuple[Form, ...]:
    extremes, quantifiers = get_args(Extreme), ("one", "all", "any")
    groups = [
        (("one", *extremes), ["tap"], [False], [""]),
        (("one", "all", "count", "sum", *extremes), ["read"], [False], [""]),
        (["one"], ("state", "guide", "explain", "judge"), [False], [""]),
        (["one"], ["difference"], [False], ["element"]),
        (quantifiers, ("exists", *get_args(State)), (False, True), [""]),
        (quantifiers, ("color", *get_args(Holding)), (False, True), ["value"]),
        (["one"], ["dark"], (False, True), [""]),
        (["all"], ("ascending", "descending"), (False, True), [""]),
        (("one", "all"), get_args(Place), (False, True), ["element"]),
        ((*quantifiers, "count", "sum", *extremes), get_args(Comparison), (False, True), ["value"]),
        (("one", "all", "count", "sum"), get_args(Comparison), (False, True), ["element"]),
    ]
    return tuple(Form(*choice) for group in groups for choice in product(*group))


FORMS = _forms()


@dataclass(frozen=True)
class Clause:
    text: str
    claimed: Span | None = None
    """Where it states a value, such as the $5 of "The tip is $5"."""
    number: int | None = None
    """That value, if it is a number in words."""
    color: str = ""
    """That value, if it is a colour."""
    chance: float = 1
    """How sure the parser is that this and no other is the value."""

    @property
    def value(self) -> str:
        return self.text[slice(*self.claimed)] if self.claimed else ""


@dataclass(frozen=True)
class Query:
    task: Task
    clauses: tuple[tuple[Clause, ...], ...]
    """Each clause, in its likeliest readings."""
    either: bool = False
    """One true clause is enough."""
    chance: float = 1
    """How sure the parser is of the division into clauses."""
