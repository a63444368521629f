"""Common labels and icons, each with ways to ask for it that avoid its words. Model-written.

A line of `concepts/*.txt` is `label | label = request | request`.
"""

from pathlib import Path
from typing import NamedTuple

from training.common.jsonfile import read_text


class Concept(NamedTuple):
    labels: list[str]
    requests: list[str]


def read_glossary() -> list[Concept]:
    """In the files' order, which keeps related concepts together."""
    files = sorted(Path(__file__).with_name("concepts").glob("*.txt"))
    lines = [line.lower().split(" = ") for path in files for line in read_text(path).splitlines()]
    return [Concept(labels.split(" | "), requests.split(" | ")) for labels, requests in lines]
