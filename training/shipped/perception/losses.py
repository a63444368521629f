"""The losses of the two networks."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional

from screens.perception.networks.detector import FAMILIES, channels
from screens.perception.networks.relations import CHOICES, LINKS, TRAITS, answers_of
from training.shipped.perception.targets import FALSE, IGNORED

# A state that few parts have, or few lack, would be drowned by the rest.
_QUESTION_WEIGHTS = {"kind": 3.0, "checked": 5.0, "selected": 3.0, "enabled": 4.0, "filled": 3.0, "role": 2.0}
_LINK_WEIGHTS = {"element": 1.0, "row": 0.4, "list": 0.04, "card": 0.05}


def detector_losses(outputs: Any, targets: Mapping[str, Any]) -> dict[str, Any]:
    found = reached = outputs.new_zeros(())
    for index, family in enumerate(FAMILIES):
        logits, distances = (outputs[:, part] for part in channels(family))
        kinds, weights, reach = (targets[name][:, index] for name in ("kinds", "weights", "reach"))
        errors = functional.cross_entropy(logits, kinds, reduction="none", ignore_index=IGNORED)
        found = found + (errors * weights).sum()
        inside = kinds > 0
        misses = functional.smooth_l1_loss(
            distances.permute(0, 2, 3, 1)[inside], reach[inside], reduction="none", beta=0.05
        )
        reached = reached + (misses.sum(1) * weights[inside]).sum()
    scale = 1 / (30 * len(outputs))
    return {"cells": found * scale, "edges": reached * scale * 0.5}


def relation_losses(answers: Any, links: Any, batch: Mapping[str, Any]) -> dict[str, Any]:
    scale = 1 / (50 * len(answers))
    losses = {
        question: functional.cross_entropy(
            answers[..., answers_of(question)].flatten(0, 1),
            batch["answers"][..., index].flatten(),
            reduction="sum",
            ignore_index=IGNORED,
        )
        * _QUESTION_WEIGHTS.get(question, 0.5)
        for index, question in enumerate(CHOICES)
    }
    groups, present = batch["groups"], ~batch["padding"]
    itself = torch.eye(groups.shape[1], dtype=torch.bool)
    true = groups[..., 0] != FALSE
    pairs = true[:, :, None] & true[:, None] & ~itself
    for index, link in enumerate(LINKS[:-1]):
        own, other = groups[:, :, None, index], groups[:, None, :, index]
        asked = pairs & ((own != FALSE) | (other != FALSE))
        errors = functional.binary_cross_entropy_with_logits(
            links[..., index], (own == other).float(), reduction="none"
        )
        losses[f"same_{link}"] = (errors * asked).sum() * _LINK_WEIGHTS[link]
    # A part points to any line of its label, or to itself if it has none.
    lines = (batch["traits"][..., TRAITS.index("line")] > 0) & present
    right = (groups[:, :, None, -1] == groups[:, None, :, 0]) & (lines & true)[:, None]
    right |= itself & ~right.any(-1, keepdim=True)
    chances = links[..., -1].masked_fill(~(lines[:, None] | itself), -1e4).log_softmax(-1)
    losses["label"] = -2 * (chances.masked_fill(~right, -1e4).logsumexp(-1) * true).sum()
    return {name: loss * scale for name, loss in losses.items()}
