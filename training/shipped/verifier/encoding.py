"""The first stage: the encoder learns to parse requests, and to put a wording near its label."""

from pathlib import Path
from random import Random

import torch
from torch.nn import functional

from screens.grounding.layout import Layout
from screens.language.encoder import WIDTH
from screens.language.query import FORMS
from screens.language.tokens import LABEL_TOKENS, tokenize
from screens.language.words import spelling
from training.shipped.checkpoints import BFLOAT16, Run
from training.shipped.verifier.data.mixture import Mixture
from training.shipped.verifier.encoder import Encoder
from training.shipped.verifier.losses import meaning_loss, parser_losses
from training.shipped.verifier.targets import Parsed, targets

_BASE_RATE, _RATE = 1.6e-4, 1e-3
_PAGES, _PARSED, _RUNS, _NEIGHBOURS = 4, 7, 4, 12


def train_encoder(mixture: Mixture, steps: int, checkpoint: Path) -> Encoder:
    """Resumes from `checkpoint`. A step's batch depends only on its number."""
    torch.manual_seed(0)
    encoder, forms = Encoder(), torch.nn.Linear(WIDTH, len(FORMS))
    groups = [
        {"params": list(encoder.tuned.values()), "peak": _BASE_RATE},
        {"params": [*encoder.heads.parameters(), *forms.parameters()], "peak": _RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
    run = Run(torch.nn.ModuleList([encoder, forms]), optimizer, steps, checkpoint)
    while run.done < steps:
        parsed, pairs = _batch(mixture, Random(run.done))
        strings = [tokenize(text, LABEL_TOKENS) for pair in pairs for text in pair]
        with torch.autocast("cpu", enabled=BFLOAT16):
            outputs = encoder.encode([*(target.tokens for target in parsed), *strings])
        losses = parser_losses(outputs[: len(parsed)], parsed)
        means = torch.stack([own[:, :WIDTH].mean(0) for own in outputs[: len(parsed)]])
        known = {i: target.form for i, target in enumerate(parsed) if target.form is not None}
        answers = torch.tensor(list(known.values()))
        losses["form"] = functional.cross_entropy(forms(means[list(known)]), answers, reduction="sum")
        losses = {name: loss / len(parsed) for name, loss in losses.items()}
        run.step(losses | {"meaning": meaning_loss(outputs[len(parsed) :], pairs)})
    encoder.eval()
    return encoder


def _batch(mixture: Mixture, random: Random) -> tuple[list[Parsed], list[tuple[str, str]]]:
    parsed: list[Parsed] = []
    pairs = [pair for _ in range(_RUNS) for pair in mixture.menus.pairs(random, _NEIGHBOURS)]
    for page in (mixture.page(random) for _ in range(_PAGES)):
        layout = Layout(page.document)
        # Statements have the most to parse, and those of several clauses are few.
        weights = [len(request.clauses) * (2 if request.task == "check" else 1) for request in page.requests]
        for request in random.choices(page.requests, weights, k=_PARSED):
            parsed += targets(request, layout, None)[0]
            clause = request.clauses[0]
            if clause.scope == "one" and clause.subject and clause.test in ("tap", "on", "exists", "enabled"):
                element = layout.elements[clause.subject[0].element - 1]
                label = element.text or (element.name if element.kind == "icon" else element.label)
                pairs += [(request.text, label)] * (len(request.clauses) == 1 and bool(spelling(label)))
    return parsed, pairs
