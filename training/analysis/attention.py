"""How much a model attends to the screenshot, and where, while it writes an answer."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from torch.nn.functional import interpolate
from transformers import DynamicCache

from screens.prompt.prompter import Picture, Turn
from training.analysis.figures import DPI
from training.fac.batches.encoding import Encoder
from training.fac.batches.packing import ImageRef
from training.fac.model.architectures import architecture_of
from training.fac.model.language_model import load_frozen

_HEAT_SIDE = 192


class Attention(NamedTuple):
    answer: str
    totals: Sequence[float]
    """For each answer token, the share of its attention that went to image tokens."""
    heat: Any
    """The mean over answer tokens, spread over the screenshot. 1 is an even spread of all attention."""


def attend(model: Path, image: Path, picture: Picture, question: str, max_tokens: int) -> Attention:
    """Decodes greedily. Attention is the mean over all layers and heads."""
    encoder = Encoder(model)
    architecture, context = architecture_of(encoder.prompter.family), 2**15
    prompt = encoder.prompter.build([Turn("user", (picture, question))], context)
    tower, trainable = load_frozen(model, cache=None)
    network, cache = trainable.network, DynamicCache()
    ids = torch.tensor(prompt.token_ids, device=network.lm_head.weight.device)
    encoded = tower.encode(tower.fetch(ImageRef(image, picture.screen.shot.id, picture.single)))
    written: list[int] = []
    rows = []
    with torch.no_grad():
        # The cache is passed by position, since its keyword differs between versions of transformers.
        trainable.language(None, None, None, cache, trainable.embed(ids, encoded)[None, :-1])
        # Only eager attention gives its weights. It starts after the prompt, whose weights would fill memory.
        trainable.language.set_attn_implementation("eager")
        token = ids[-1]
        while len(written) < max_tokens and not encoder.ends & set(written[-1:]):
            step = trainable.language(token[None, None], None, None, cache, output_attentions=True)
            weights = torch.cat(step.attentions).float().mean((0, 1, 2))
            rows.append(weights[: len(ids)][ids == network.config.image_token_id].cpu())
            token = network.lm_head(step.last_hidden_state[0, -1]).argmax()
            written.append(int(token))
    attention = torch.stack(rows)
    grids = architecture.grids(prompt.views[0], network.config, attention.mean(0))
    heat = sum(interpolate(grid[None, None] * grid.numel(), _HEAT_SIDE)[0, 0] for grid in grids)
    answer = encoder.prompter.template.decode(written).strip()
    return Attention(answer, attention.sum(1).tolist(), np.asarray(heat))


def plot(picture: Picture, question: str, results: dict[str, Attention], out: Path) -> None:
    width, height = picture.screen.size
    figure = Figure((3.2 * len(results) + 4.5, 6.2), layout="constrained")
    figure.suptitle(textwrap.fill(question, 90), parse_math=False)
    *maps, chart = figure.subplots(1, len(results) + 1, width_ratios=[1] * len(results) + [1.3])
    # A few tokens soak up attention whatever the screen shows, so they do not set the scale.
    top = np.percentile([result.heat for result in results.values()], 97)
    for panel, (name, result) in zip(maps, results.items(), strict=True):
        extent = (0, width, height, 0)
        panel.imshow(picture.screen.shot.pixels, extent=extent)
        drawn = panel.imshow(result.heat, extent=extent, cmap="inferno", alpha=0.6, vmin=0, vmax=top)
        panel.set(xticks=[], yticks=[], title=name)
        panel.set_xlabel("\n".join(textwrap.wrap(result.answer, 38, max_lines=4)), parse_math=False)
        label = f"{name}: mean {np.mean(result.totals):.3f}"
        chart.plot(range(1, len(result.totals) + 1), result.totals, ".-", label=label)
    figure.colorbar(drawn, ax=maps, shrink=0.5, extend="max", label="density of attention")
    chart.set(xlabel="answer token", ylabel="share of attention on image tokens", ylim=(0, None))
    chart.locator_params(axis="x", integer=True)
    chart.legend(frameon=False)
    figure.savefig(out, dpi=DPI)
