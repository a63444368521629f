"""The losses of the encoder's heads and of the resolver."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from screens.language.encoder import HEADS, WIDTH, columns
from screens.language.query import Span
from screens.language.words import spelling
from training.shipped.verifier.targets import Parsed, Resolved

_SHARPNESS = 16


def parser_losses(outputs: Sequence[Any], targets: Sequence[Parsed]) -> dict[str, Any]:
    padded = pad_sequence([own[:, columns("task").start :] for own in outputs], batch_first=True)

    def of(head: str) -> Any:
        offset = columns("task").start
        return padded[..., columns(head).start - offset : columns(head).stop - offset]

    losses = {}
    for head in HEADS:
        if taught := [
            (i, *target.answers[head]) for i, target in enumerate(targets) if head in target.answers
        ]:
            shares = torch.zeros(len(taught), padded.shape[1])
            for row, (_, tokens, _) in enumerate(taught):
                shares[row, tokens] = 1 / len(tokens)
            logits = (of(head)[[i for i, _, _ in taught]] * shares[..., None]).sum(1)
            answers = torch.tensor([answer for _, _, answer in taught])
            losses[head] = functional.cross_entropy(logits, answers, reduction="sum") * (
                0.3 if head == "task" else 1
            )
    if divided := {i: target.parts for i, target in enumerate(targets) if target.parts}:
        answers = torch.tensor(
            [parts + [-100] * (padded.shape[1] - len(parts)) for parts in divided.values()]
        )
        losses["part"] = (
            functional.cross_entropy(of("part")[list(divided)].transpose(1, 2), answers, reduction="sum") / 2
        )
    if valued := {i: target.value for i, target in enumerate(targets) if target.value}:
        lengths = [len(targets[i].tokens.ids) for i in valued]
        losses["value"] = _span_loss(of("value")[list(valued)], lengths, list(valued.values()), may_lack=True)
    return losses


def meaning_loss(outputs: Sequence[Any], pairs: Sequence[tuple[str, str]]) -> Any:
    """Puts each wording nearer to its own label than to the others. `outputs` are of both, in turn."""
    means = torch.stack([own[:, :WIDTH].mean(0) for own in outputs])
    asked, labels = functional.normalize(means, dim=-1).unflatten(0, (-1, 2)).unbind(1)
    spelt = [spelling(label) for _, label in pairs]
    twins = torch.tensor([[a == b and i != j for j, b in enumerate(spelt)] for i, a in enumerate(spelt)])
    logits, answers = (_SHARPNESS * asked @ labels.T).masked_fill(twins, -1e4), torch.arange(len(pairs))
    return functional.cross_entropy(logits, answers) + functional.cross_entropy(logits.T, answers) / 2


def resolver_losses(pointers: Any, opinions: Any, spans: Any, targets: Sequence[Resolved]) -> dict[str, Any]:
    allowed = torch.from_numpy(np.stack([target.allowed for target in targets]))
    forms = opinions[:, :-1].masked_fill(~allowed, -1e4)
    losses = {
        "form": functional.cross_entropy(forms, torch.tensor([t.form for t in targets]), reduction="sum")
    }
    for column, name in enumerate(("subject", "other", "members")):
        taught = {
            i: getattr(target, name) for i, target in enumerate(targets) if getattr(target, name) is not None
        }
        if not taught:
            continue
        # "None" is one more choice, whose logit is 0.
        logits, right = (
            functional.pad(pointers[list(taught), :, column], (0, 1)),
            torch.zeros(len(taught), pointers.shape[1] + 1),
        )
        for row, indices in enumerate(taught.values()):
            right[row, indices or [-1]] = 1
        if name == "members":
            losses[name] = (
                functional.binary_cross_entropy_with_logits(logits[:, :-1], right[:, :-1], reduction="sum")
                / 2
            )
        else:
            losses[name] = -logits.log_softmax(1).masked_fill(right == 0, -1e4).logsumexp(1).sum()
    if known := {i: float(target.holds) for i, target in enumerate(targets) if target.holds is not None}:
        truths = torch.tensor(list(known.values()))
        losses["holds"] = functional.binary_cross_entropy_with_logits(
            opinions[list(known), -1], truths, reduction="sum"
        )
    if meant := [(i, *span) for i, target in enumerate(targets) for span in target.spans]:
        lengths = [end - start for _, start, end, _ in meant]
        places = (
            torch.tensor([start for _, start, _, _ in meant])[:, None] + torch.arange(max(lengths))
        ).clamp(max=spans.shape[1] - 1)
        scores = spans[torch.tensor([i for i, *_ in meant])[:, None], places]
        losses["span"] = _span_loss(scores, lengths, [run for *_, run in meant], may_lack=False) / 2
    return losses


def _span_loss(scores: Any, lengths: list[int], runs: list[Span], may_lack: bool) -> Any:
    """The same scoring as `screens.language.tokens.likely_spans`. The run (0, 0) stands for none."""
    first, last, inside = scores.unbind(-1)
    through, places = inside.cumsum(1), torch.arange(scores.shape[1])
    logits = (first - through + inside)[:, :, None] + (last + through)[:, None]
    real = (places > 0) & (places < torch.tensor(lengths)[:, None] - 1)
    logits = logits.masked_fill(~(real[:, :, None] & real[:, None]).triu(), -1e4).flatten(1)
    logits = functional.pad(logits[:, 1:], (1, 0), value=0 if may_lack else -1e4)
    answers = torch.tensor([start * scores.shape[1] + end for start, end in runs])
    return functional.cross_entropy(logits, answers, reduction="sum")
