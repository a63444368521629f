"""The second stage: the resolver learns from whole screens and their requests, and tunes the encoder."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import Window, windows
from screens.language.encoder import WIDTH
from screens.language.tokens import LABEL_TOKENS, Tokens, tokenize
from training.shipped.checkpoints import BFLOAT16, Run
from training.shipped.verifier.data.mixture import Mixture
from training.shipped.verifier.data.pages import Page
from training.shipped.verifier.encoder import Encoder
from training.shipped.verifier.losses import meaning_loss, parser_losses, resolver_losses
from training.shipped.verifier.resolver import Resolver
from training.shipped.verifier.targets import Parsed, Resolved, targets

_RATE, _ENCODER_RATE = 7e-4, 8e-5
_PAGES, _RUNS, _NEIGHBOURS = 2, 2, 12
_USUAL_CLAUSES = 35 * _PAGES
_MEANING = 0.3
# A string that only the parser learns from is encoded this often, since the parser learns faster.
_PARSED_ALONE = 0.4


class _Lesson(NamedTuple):
    window: Window
    parsed: list[Parsed]
    resolved: list[Resolved]


def train_resolver(
    encoder: Encoder, mixture: Mixture, steps: int, checkpoint: Path, start: Resolver | None = None
) -> Resolver:
    """Resumes from `checkpoint`. A step's batch depends only on its number."""
    torch.manual_seed(0)
    resolver = start or Resolver()
    groups = [
        {"params": [w for w in resolver.parameters() if w.ndim > 1], "weight_decay": 0.1, "peak": _RATE},
        {"params": [w for w in resolver.parameters() if w.ndim <= 1], "peak": _RATE},
        {"params": list(encoder.heads.parameters()), "peak": _RATE / 2},
        {"params": list(encoder.tuned.values()), "peak": _ENCODER_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    run = Run(torch.nn.ModuleList([encoder, resolver]), optimizer, steps, checkpoint)
    while run.done < steps:
        random = Random(f"resolver {run.done}")
        pairs = [pair for _ in range(_RUNS) for pair in mixture.menus.pairs(random, _NEIGHBOURS)]
        pages = [mixture.page(random) for _ in range(_PAGES)]
        run.step(step_losses(encoder, resolver, pages, pairs, random))
    resolver.eval()
    return resolver


def step_losses(
    encoder: Encoder,
    resolver: Resolver,
    pages: Sequence[Page],
    pairs: Sequence[tuple[str, str]],
    random: Random,
) -> dict[str, Any]:
    lessons = [_lesson(page, random) for page in pages]
    parsed = [target for lesson in lessons for target in lesson.parsed]
    strings = [
        *(target.tokens for target in parsed),
        *(tokenize(text, LABEL_TOKENS) for pair in pairs for text in pair),
        *(s for one in lessons for s in (*(target.tokens for target in one.resolved), *one.window.strings)),
    ]
    outputs = iter(_encoded(encoder, strings))
    losses = parser_losses(list(islice(outputs, len(parsed))), parsed)
    meaning = meaning_loss(list(islice(outputs, 2 * len(pairs))), pairs)
    for window, _, resolved in lessons:
        clauses, texts = (
            [own[:, :WIDTH] for own in islice(outputs, len(some))] for some in (resolved, window.strings)
        )
        for name, loss in _resolved(resolver, window, resolved, clauses, torch.cat(texts)).items():
            losses[name] = losses.get(name, 0) + loss
    return {name: loss / _USUAL_CLAUSES for name, loss in losses.items()} | {"meaning": _MEANING * meaning}


def _lesson(page: Page, random: Random) -> _Lesson:
    layout = Layout(page.document)
    (window,) = windows(layout, page.size)
    parsed, resolved = [], []
    for request in page.requests:
        for_parser, for_resolver = targets(request, layout, window)
        shared = len(for_parser) == len(for_resolver) == 1 and not request.literals
        parsed += for_parser * (shared or random.random() < _PARSED_ALONE)
        resolved += for_resolver
    return _Lesson(window, parsed, resolved)


def _encoded(encoder: Encoder, strings: Sequence[Tokens]) -> list[Any]:
    distinct = {tuple(tokens.ids): tokens for tokens in strings}
    with torch.autocast("cpu", enabled=BFLOAT16):
        found = dict(zip(distinct, encoder.encode(list(distinct.values())), strict=True))
    return [found[tuple(tokens.ids)] for tokens in strings]


def _resolved(
    resolver: Resolver, window: Window, resolved: Sequence[Resolved], clauses: Sequence[Any], tokens: Any
) -> dict[str, Any]:
    matches = [window.matches(target.tokens) for target in resolved]
    inputs = {
        name: pad_sequence([torch.from_numpy(found[name]) for found in matches], batch_first=True)
        for name in matches[0]
    }
    inputs |= {name: torch.from_numpy(array) for name, array in window.arrays.items()}
    inputs["clauses"] = pad_sequence(clauses, batch_first=True)
    inputs["present"] = pad_sequence([torch.ones(len(clause)) for clause in clauses], batch_first=True)
    pointers, opinions, spans = resolver(tokens=tokens, **inputs)
    return resolver_losses(pointers, opinions, spans, resolved)
