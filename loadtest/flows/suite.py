"""The form of a suite: a folder with one YAML file for each app. Selectors are Playwright's."""

from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError, model_validator

from vga_client.drivers.base import Key
from vga_common.errors import InputError


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class NpmPages(_Strict):
    npm: str = Field(pattern=r"^(@[\w.-]+/)?\w[\w.-]*@\d+\.\d+\.\d+[\w.-]*$")
    root: str = ""
    """The package's folder to serve."""
    moved: dict[str, str] = {}
    """For a package whose links are broken: how a path ends, and where that file is."""


class LocalPages(_Strict):
    folder: str
    """It is relative to the suite's folder."""


class DjangoSite(_Strict):
    site: Literal["django_admin", "wagtail_admin"]
    """A module of `sites`."""
    pypi: list[Annotated[str, Field(pattern=r"^\w[\w.-]*==\d[\w.]*$")]] = Field(min_length=1)


App = NpmPages | LocalPages | DjangoSite


class Bug(_Strict):
    """`bugs.js` says what each kind does to the elements `at`."""

    kind: Literal[
        "digit", "sign", "currency", "word", "toggle", "missing", "order", "error", "spinner", "disabled"
    ]
    at: str
    old: str = ""
    new: str = ""
    classes: list[str] = []
    """They are toggled too, for a kit that draws a state from a class."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind in ("digit", "sign", "currency", "word") and (not self.old or self.old == self.new):
            raise ValueError(f"a {self.kind} bug needs `old`, and a different `new`")
        if self.kind == "error" and not self.new:
            raise ValueError("an error bug needs the banner's text in `new`")
        return self

    def __str__(self) -> str:
        change = f", {self.old!r} to {self.new!r}" if self.old else f", {self.new!r}" if self.new else ""
        return f"{self.kind} at {self.at}{change}"


Predicate = dict[str, StrictInt | str | list[str]]
"""For each selector, its matches in sight: their number, the only one's text, or all texts in order."""


class Tap(_Strict):
    tap: str
    hits: str

    def __str__(self) -> str:
        return f"tap {self.tap}"


class Type(_Strict):
    type: str
    into: str
    hits: str

    @property
    def holds(self) -> Predicate:
        return {":focus": self.type}

    def __str__(self) -> str:
        return f"type into {self.into}"


class Press(_Strict):
    press: Key

    def __str__(self) -> str:
        return f"press {self.press}"


class ScrollTo(_Strict):
    scroll_to: str
    hits: str
    direction: Literal["up", "down"] = "down"

    def __str__(self) -> str:
        return f"scroll to {self.scroll_to}"


class Expect(_Strict):
    expect: str
    holds: Annotated[Predicate, Field(min_length=1)]
    bugs: list[Bug] = []

    def __str__(self) -> str:
        return f"expect {self.expect}"


Step = Tap | Type | Press | ScrollTo | Expect


class Flow(_Strict):
    name: str
    start: str = Field(pattern="^/")
    steps: list[Step] = Field(min_length=1)


class AppFlows(_Strict):
    app: App
    flows: list[Flow]


def load(folder: Path, only: str = "") -> dict[str, AppFlows]:
    """Each app's flows that have `only` in "app: name", by the name of its file."""
    if not (paths := sorted(folder.glob("*.yaml"))):
        raise InputError(f"{folder} has no .yaml file of flows.")
    suite = {}
    for path in paths:
        try:
            file = AppFlows.model_validate(yaml.safe_load(path.read_text(encoding="utf-8")))
        except (yaml.YAMLError, ValidationError) as error:
            raise InputError(f"{path} is not a file of flows: {error}") from None
        if flows := [flow for flow in file.flows if only in f"{path.stem}: {flow.name}"]:
            suite[path.stem] = AppFlows(app=file.app, flows=flows)
    if not suite:
        raise InputError(f"No flow has {only!r} in its name.")
    return suite
