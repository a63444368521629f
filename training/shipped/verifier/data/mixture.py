"""Draws the page for a step of training from all the sources."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from screens.grounding.resolver.inputs import WINDOW
from training.shipped.verifier.data.menus import Menus
from training.shipped.verifier.data.pages import Page, read_blocks, renumbered, sketched
from training.shipped.verifier.data.templates import templated
from training.shipped.verifier.data.variation import joined, misread, reworded, without_a_row

_SHARES = {"sketched": 46, "real": 43, "rendered": 5, "concepts": 5, "translations": 1}
_MAX_REQUESTS = 24


class Mixture:
    def __init__(self, strings: Path, real: Sequence[Page], rendered: Sequence[Page]) -> None:
        self._sketches, self.menus = list(read_blocks("sketched")), Menus(strings)
        self._read = {
            source: [page for page in pages if page.requests and 0 < len(page.document.elements) <= WINDOW]
            for source, pages in (("real", real), ("rendered", rendered))
        }

    def page(self, random: Random) -> Page:
        source = random.choices(list(_SHARES), list(_SHARES.values()))[0]
        if source in ("concepts", "translations"):
            return self._misread(self.menus.page(random, source == "translations"), random, 0.1)
        if pages := self._read.get(source):
            # A screen with more requests is drawn more often.
            page = random.choices(pages, [len(page.requests) for page in pages])[0]
        else:
            block = random.choice(self._sketches)
            page = sketched(block.sketch, block.requests, random)
        if random.random() < 0.12:
            page = without_a_row(page, random)
        written = random.sample(page.requests, min(len(page.requests), _MAX_REQUESTS))
        written += self.menus.renamed(page, random)
        made = templated(page, self.menus.strangers(page, random), random, 20 if source == "rendered" else 15)
        requests = [*written, *made, *filter(None, [joined([*written, *made], random)])]
        if not requests:
            return self.page(random)
        page = replace(page, requests=[reworded(request, random) for request in requests])
        page = self.menus.translated(page, random) if random.random() < 0.15 else page
        return self._misread(page, random, 0.15) if not pages or random.random() < 0.3 else page

    def _misread(self, page: Page, random: Random, rate: float) -> Page:
        return renumbered(misread(page.document, random, rate), page.size, page.requests)
