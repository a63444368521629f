"""Trains the encoder and the resolver together, a screen with all of its requests at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import windows
from screens.language.encoder import WIDTH
from training.shipped.checkpoints import BFLOAT16, Run
from training.shipped.verifier.data.pages import Page
from training.shipped.verifier.encoder import Encoder
from training.shipped.verifier.losses import parser_losses, resolver_losses
from training.shipped.verifier.resolver import Resolver
from training.shipped.verifier.targets import targets

_ENCODER_RATE, _RATE = 7e-5, 7e-4
_USUAL_CLAUSES = 30


class Networks(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.resolver = Encoder(), Resolver()

    def losses(self, page: Page) -> dict[str, Any]:
        layout = Layout(page.document)
        (window,) = windows(layout, page.size)
        taught = [targets(request, layout, window) for request in page.requests]
        parsed, resolved = ([target for pair in taught for target in pair[side]] for side in (0, 1))
        asked = {target.tokens.text: target.tokens for target in (*parsed, *resolved)}
        matches = [window.matches(target.tokens) for target in resolved]
        inputs = {
            name: pad_sequence([torch.from_numpy(found[name]) for found in matches], batch_first=True)
            for name in matches[0]
        }
        inputs |= {name: torch.from_numpy(array) for name, array in window.arrays.items()}
        inputs["present"] = pad_sequence([torch.ones(len(t.tokens.ids)) for t in resolved], batch_first=True)
        with torch.autocast("cpu", enabled=BFLOAT16):
            encoded = self.encoder.encode([*asked.values(), *window.strings])
        # The resolver's shapes never repeat, and compiling a bfloat16 kernel for each costs more than it saves.
        outputs = dict(zip(asked, encoded, strict=False))
        clauses = pad_sequence([outputs[target.tokens.text] for target in resolved], batch_first=True)
        tokens = torch.cat(encoded[len(asked) :])
        results = self.resolver(clauses=clauses[..., :WIDTH], tokens=tokens[:, :WIDTH], **inputs)
        losses = parser_losses([outputs[target.tokens.text] for target in parsed], parsed)
        return losses | resolver_losses(*results, resolved)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def whiten(self, pages: Sequence[Page]) -> None:
        """The base's tokens all point much the same way, which would hide which of them are alike."""
        strings = [s for page in pages for s in windows(Layout(page.document), page.size)[0].strings]
        vectors = torch.cat(self.encoder.encode(strings))[:, :WIDTH]
        spreads, axes = torch.linalg.eigh(vectors.T.cov())
        weight = axes * (spreads / spreads.mean() + 1).rsqrt() @ axes.T
        self.resolver.meaning.weight.copy_(weight)
        self.resolver.meaning.bias.copy_(-weight @ vectors.mean(0))


def train(draw: Callable[[Random], Page], steps: int, checkpoint: Path) -> Networks:
    """Resumes from `checkpoint`. A step's page depends only on its number."""
    torch.manual_seed(0)
    networks = Networks()
    fresh = [*networks.encoder.heads.parameters(), *networks.resolver.parameters()]
    groups = [
        {"params": list(networks.encoder.tuned.values()), "peak": _ENCODER_RATE, "weight_decay": 0},
        {"params": [w for w in fresh if w.ndim > 1], "peak": _RATE, "weight_decay": 0.08},
        {"params": [w for w in fresh if w.ndim <= 1], "peak": _RATE, "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    run = Run(networks, optimizer, steps, checkpoint)
    if not run.done:
        networks.whiten([draw(Random(-number)) for number in range(1, 30)])
    while run.done < steps:
        losses = networks.losses(draw(Random(run.done)))
        run.step({name: loss / _USUAL_CLAUSES for name, loss in losses.items()})
    return networks.eval()
