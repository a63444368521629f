"""The second stage: with the encoder fixed, the resolver learns from a screen and its requests at a time."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from cachetools import LRUCache
from torch.nn.utils.rnn import pad_sequence

from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import windows
from screens.language.encoder import WIDTH
from screens.language.tokens import Tokens
from training.shipped.checkpoints import BFLOAT16, Run
from training.shipped.verifier.data.mixture import Mixture
from training.shipped.verifier.data.pages import Page
from training.shipped.verifier.encoder import Encoder
from training.shipped.verifier.losses import resolver_losses
from training.shipped.verifier.resolver import Resolver
from training.shipped.verifier.targets import targets

_RATE = 8e-4
_USUAL_CLAUSES = 40
_KEPT_TOKENS = 3_000_000  # Their vectors take 2.3 GB.


class Vectors:
    """The encoder's vectors. Most strings come again, so they are kept."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._kept: LRUCache[tuple[int, ...], Any] = LRUCache(_KEPT_TOKENS, len)

    def __call__(self, strings: Sequence[Tokens]) -> list[Any]:
        keys = [tuple(tokens.ids) for tokens in strings]
        found = {key: self._kept[key] for key in keys if key in self._kept}
        if new := {key: tokens for key, tokens in zip(keys, strings, strict=True) if key not in found}:
            with torch.no_grad(), torch.autocast("cpu", enabled=BFLOAT16):
                encoded = self._encoder.encode(list(new.values()))
            found |= {key: own[:, :WIDTH].half() for key, own in zip(new, encoded, strict=True)}
            self._kept.update(found)
        return [found[key] for key in keys]


def page_losses(resolver: Resolver, vectors: Vectors, page: Page) -> dict[str, Any]:
    layout = Layout(page.document)
    (window,) = windows(layout, page.size)
    resolved = [target for request in page.requests for target in targets(request, layout, window)[1]]
    matches = [window.matches(target.tokens) for target in resolved]
    inputs = {
        name: pad_sequence([torch.from_numpy(found[name]) for found in matches], batch_first=True)
        for name in matches[0]
    }
    inputs |= {name: torch.from_numpy(array) for name, array in window.arrays.items()}
    encoded = vectors([*(target.tokens for target in resolved), *window.strings])
    inputs["clauses"] = pad_sequence(encoded[: len(resolved)], batch_first=True).float()
    inputs["present"] = pad_sequence([torch.ones(len(t.tokens.ids)) for t in resolved], batch_first=True)
    inputs["tokens"] = torch.cat(encoded[len(resolved) :]).float()
    pointers, opinions, spans = resolver(**inputs)
    return resolver_losses(pointers, opinions, spans, resolved)


def train_resolver(encoder: Encoder, mixture: Mixture, steps: int, checkpoint: Path) -> Resolver:
    """Resumes from `checkpoint`. A step's page depends only on its number."""
    torch.manual_seed(0)
    resolver, vectors = Resolver(), Vectors(encoder)
    groups = [
        {"params": [w for w in resolver.parameters() if (w.ndim > 1) == decays], "weight_decay": 0.1 * decays}
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(
        [group | {"peak": _RATE} for group in groups], betas=(0.9, 0.98), fused=True
    )
    run = Run(resolver, optimizer, steps, checkpoint)
    while run.done < steps:
        losses = page_losses(resolver, vectors, mixture.page(Random(f"resolver {run.done}")))
        run.step({name: loss / _USUAL_CLAUSES for name, loss in losses.items()})
    resolver.eval()
    return resolver
