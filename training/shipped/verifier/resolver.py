"""The network behind `screens.grounding.resolver`: it reads a clause and a screen's elements together."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from screens.grounding.resolver.inputs import POINTERS, SPELLING, sample_window
from screens.grounding.resolver.traits import CONTEXTS
from screens.language.encoder import WIDTH
from screens.language.query import FORMS
from training.shipped.layers import BiasedLayer, Linear, split

_WIDTH, _LAYERS, _HEADS = 192, 4, 4
_VIEWS = 2 + len(CONTEXTS)  # An element's text, its names, and the words around it.
_MATCHES, _FOCI, _ANCHORS, _SPAN_WIDTH = 4, 4, 2, 48
_SHARPNESS = 20


class Resolver(nn.Module):  # type: ignore[misc]
    """The clause chooses weights for the elements' features, which is quick to learn. Layers refine that."""

    def __init__(self) -> None:
        super().__init__()
        traits, pairs = (sample_window().arrays[name].shape[-1] for name in ("traits", "pairs"))
        self.words = nn.Sequential(nn.Dropout(0.1), Linear(WIDTH, _WIDTH))
        self.found = nn.Linear(_MATCHES + 4, _WIDTH)
        self.reading = BiasedLayer(_WIDTH, _HEADS)
        self.keywords = nn.Sequential(nn.LayerNorm(_WIDTH), Linear(_WIDTH, _WIDTH), nn.ReLU())
        self.intent = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.LayerNorm(_WIDTH))
        self.focus = nn.Linear(_WIDTH, _FOCI)
        self.match = nn.Sequential(nn.Linear(2 * _VIEWS, _MATCHES), nn.Sigmoid())
        self.sorts = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * WIDTH, 32), nn.Tanh())
        features = _FOCI * (2 * _VIEWS + _MATCHES + 1) + _VIEWS * (_FOCI + len(SPELLING) + 2) + traits + 32
        hops = pairs * (_ANCHORS + len(POINTERS))
        self.weights = nn.Linear(_WIDTH, features * (_ANCHORS + len(POINTERS)))
        self.hop_weights = nn.Linear(_WIDTH, hops * len(POINTERS))
        for layer in (self.weights, self.hop_weights):
            nn.init.normal_(layer.weight, std=0.01)
        self.features = Linear(features + hops + _ANCHORS + len(POINTERS), _WIDTH)
        self.gains = nn.Linear(_WIDTH, 2 * _WIDTH)
        self.elements = nn.Sequential(nn.ReLU(), Linear(_WIDTH, _WIDTH))
        self.pair_bias = nn.Sequential(nn.Linear(pairs, 32), nn.ReLU(), nn.Linear(32, _LAYERS * _HEADS))
        self.match_bias = nn.Linear(_MATCHES + 4, 2 * _LAYERS * _HEADS)
        self.layers = nn.ModuleList(BiasedLayer(_WIDTH, _HEADS) for _ in range(_LAYERS))
        self.after = nn.LayerNorm(_WIDTH)
        self.gate = nn.Linear(_WIDTH, _WIDTH)
        self.pointers = nn.Linear(_WIDTH, len(POINTERS))
        self.summary = nn.Sequential(nn.Linear(3 * _WIDTH, _WIDTH), nn.ReLU())
        # A form shares its parts with others, so that a rare one learns from the common ones.
        parts = sorted({(place, str(part)) for form in FORMS for place, part in enumerate(form)})
        self.factors = torch.tensor([[str(f[place]) == part for f in FORMS] for place, part in parts]).float()
        self.parts = nn.Linear(_WIDTH, len(parts))
        self.opinions = nn.Linear(_WIDTH, len(FORMS) + 1)
        self.spans = _Spans()

    def forward(
        self, clauses: Any, present: Any, letters: Any, spelling: Any, echoes: Any,
        tokens: Any, traits: Any, pairs: Any, contexts: Any, wording: Any, owners: Any,
    ) -> tuple[Any, Any, Any]:  # fmt: skip
        """Several clauses about one screen. Gives the elements', the clauses' and the tokens' logits."""
        absent = (present - 1) * 1e4
        shares = owners / owners.sum(1, keepdim=True)
        alike = functional.normalize(clauses, dim=-1) @ functional.normalize(tokens, dim=-1).T
        # A soft maximum over each string's tokens, which needs only a product of matrices.
        senses = ((_SHARPNESS * (alike - 1)).exp() @ owners.T + 1e-12).log() / _SHARPNESS + 1
        answered = (alike + absent[..., None]).amax(1)
        # Each view of each element, as weights on the strings.
        views = torch.cat([wording, contexts @ wording.sum(0)]).flatten(0, 1).T

        def seen(by_string: Any) -> Any:
            """From a last axis of strings to two, of elements and of views."""
            return split(by_string @ views, _VIEWS, -1).transpose(-1, -2).tanh()

        raw = torch.cat([seen(letters), seen(2 * senses.clamp(min=0) ** 3)], -1)
        mixed = self.match(4 * raw - 1)
        match = torch.cat([mixed, raw[..., :2], raw[..., _VIEWS : _VIEWS + 2]], -1)
        words = self.reading(self.words(clauses) + self.found(match.amax(2)), absent[:, None, None])
        intent = self.intent(torch.cat([words[:, 0], (self.keywords(words) + absent[..., None]).amax(1)], -1))
        focus = (self.focus(words).sigmoid() * present[..., None]).transpose(1, 2)
        shares_of_focus = focus / (focus.sum(-1, keepdim=True) + 0.1)
        covered = split(shares_of_focus @ torch.cat([raw, mixed], -1).flatten(2), -1, 2 * _VIEWS + _MATCHES)
        missed = (focus @ (1 - mixed[..., 0])).transpose(1, 2) / 3
        gists = functional.normalize(torch.cat([focus, present[:, None]], 1) @ clauses, dim=-1)
        strings = shares @ tokens
        by_string = [
            2 * (gists @ functional.normalize(strings, dim=-1).T).clamp(min=0) ** 2,
            2 * (answered @ shares.T).clamp(min=0)[:, None] ** 3,
            spelling.transpose(1, 2),
        ]
        fixed = torch.cat([traits, self.sorts((wording @ strings).transpose(0, 1).flatten(1) / 2)], -1)
        evidence = [
            4 * covered.transpose(1, 2).flatten(2),
            missed,
            2 * seen(torch.cat(by_string, 1)).transpose(1, 2).flatten(2),
        ]
        features = torch.cat([*evidence, fixed.expand(clauses.shape[0], -1, -1)], -1)
        first = features @ split(self.weights(intent), -1, _ANCHORS + len(POINTERS)) / 4 - 3
        # Each element hears how its neighbours scored, as "the field under Email" needs.
        scores = first.sigmoid()
        hops = split((scores.transpose(1, 2) @ pairs.transpose(0, 1).flatten(1)), -1, pairs.shape[-1])
        hops = hops.transpose(1, 2).flatten(2).tanh()
        second = first[..., : len(POINTERS)] + hops @ split(self.hop_weights(intent), -1, len(POINTERS)) / 2
        gain, shift = self.gains(intent)[:, None].chunk(2, -1)
        elements = self.elements(
            self.features(torch.cat([features, 2 * hops, 2 * scores], -1)) * (1 + gain / 2) + shift / 2
        )
        x = torch.cat([words[:, :1] + intent[:, None], words[:, 1:], elements], 1)
        for layer, bias in zip(self.layers, self._biases(match, pairs, absent), strict=True):
            x = layer(x, bias)
        x = self.after(x)
        head, elements = x[:, :1], x[:, clauses.shape[1] :]
        pointers = second + self.pointers(elements * (1 + self.gate(head)))
        chosen = pointers[..., :2].transpose(1, 2).softmax(-1).detach() @ elements
        summary = self.summary(torch.cat([head, chosen], 1).flatten(1))
        opinions = self.opinions(summary) + functional.pad(self.parts(summary) @ self.factors, (0, 1))
        return pointers, opinions, self.spans(tokens, head, echoes, answered)

    def _biases(self, match: Any, pairs: Any, absent: Any) -> Any:
        """For each layer, what is added to the attention among the tokens and the elements."""
        outward, inward = (3 * self.match_bias(match)).permute(0, 3, 1, 2).chunk(2, 1)
        among = (3 * self.pair_bias(pairs)).permute(2, 0, 1).expand(match.shape[0], -1, -1, -1)
        padding = absent[:, None, None].to(outward.dtype)
        top = torch.cat([padding.expand(-1, outward.shape[1], outward.shape[2], -1), outward], -1)
        bottom = torch.cat([inward.transpose(2, 3) + padding, among], -1)
        return torch.cat([top, bottom], 2).chunk(_LAYERS, 1)


class _Spans(nn.Module):  # type: ignore[misc]
    """Scores each token as the first, the last or an inner one of the value that is meant."""

    def __init__(self) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, 2 * _SPAN_WIDTH))
        self.clause = nn.Linear(_WIDTH, 2 * _SPAN_WIDTH)
        self.echo = nn.Linear(2, _SPAN_WIDTH)
        self.near = Linear(5 * _SPAN_WIDTH, _SPAN_WIDTH)
        self.far = Linear(3 * _SPAN_WIDTH, _SPAN_WIDTH)
        self.scores = nn.Linear(_SPAN_WIDTH, 3)

    def forward(self, tokens: Any, head: Any, echoes: Any, answered: Any) -> Any:
        (token, key), (clause, query) = self.token(tokens).chunk(2, -1), self.clause(head).chunk(2, -1)
        x = (token / 2 + clause + key * query / 2 + 3 * self.echo(torch.stack([echoes, answered], -1))).relu()
        x = x + self.near(_shifted(x, (-2, -1, 0, 1, 2))).relu()
        return self.scores(x + self.far(_shifted(x, (-3, 0, 3))).relu())


def _shifted(x: Any, steps: tuple[int, ...]) -> Any:
    padded = functional.pad(x, (0, 0, 3, 3))
    return torch.cat([padded[:, 3 + step : step - 3 or None] for step in steps], -1)
