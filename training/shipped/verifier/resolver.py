"""The network behind `screens.grounding.resolver`: a transformer over a clause's tokens and a screen's elements."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from screens.grounding.resolver.inputs import POINTERS, SPELLING, sample_window
from screens.grounding.resolver.traits import CONTEXTS
from screens.language.encoder import WIDTH
from screens.language.query import FORMS
from training.shipped.layers import BiasedLayer, split

_WIDTH, _LAYERS, _HEADS = 192, 4, 4
_MATCHES, _FOCI, _SPAN_WIDTH = 12, 6, 64
_SHARPNESS = 20


class Resolver(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        traits, pairs = (sample_window().arrays[name].shape[-1] for name in ("traits", "pairs"))
        views = 2 + len(CONTEXTS)  # An element's text, its names, and the words around it.
        self.meaning = nn.Linear(WIDTH, WIDTH)
        self.meaning.weight.data, self.meaning.bias.data = torch.eye(WIDTH), torch.zeros(WIDTH)
        self.focus = nn.Linear(WIDTH, _FOCI)
        self.match = nn.Sequential(nn.Linear(2 * views, 24), nn.ReLU(), nn.Linear(24, _MATCHES), nn.Sigmoid())
        evidence = _FOCI * (_MATCHES + 5) + views * (_FOCI + len(SPELLING) + 2)
        self.evidence = nn.Sequential(nn.Linear(evidence, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))
        self.traits = nn.Sequential(nn.Linear(traits, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))
        self.texts = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * WIDTH, _WIDTH))
        self.words = nn.Linear(WIDTH, _WIDTH)
        self.found = nn.Linear(_MATCHES + 4, _WIDTH)
        self.wanted = nn.Linear(WIDTH, _WIDTH)
        self.pair_bias = nn.Sequential(nn.Linear(pairs, 32), nn.ReLU(), nn.Linear(32, _LAYERS * _HEADS))
        self.match_bias = nn.Linear(_MATCHES + 4, 2 * _LAYERS * _HEADS)
        self.layers = nn.ModuleList(BiasedLayer(_WIDTH, _HEADS) for _ in range(_LAYERS))
        self.after = nn.LayerNorm(_WIDTH)
        self.gate = nn.Linear(_WIDTH, _WIDTH)
        self.pointers = nn.Linear(_WIDTH, len(POINTERS))
        self.pointers.bias.data.fill_(-3)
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
        asked, shown = self.meaning(clauses), self.meaning(tokens)
        alike = functional.normalize(asked, dim=-1) @ functional.normalize(shown, dim=-1).T
        # A soft maximum over each string's tokens, which needs only a product of matrices.
        senses = ((_SHARPNESS * (alike - 1)).exp() @ owners.T + 1e-12).log() / _SHARPNESS + 1
        answered = (alike + absent[..., None]).amax(1)
        # Each view of each element, as weights on the strings.
        own = wording.sum(0)
        views = torch.cat([wording, contexts @ own]).flatten(0, 1).T

        def seen(by_string: Any) -> Any:
            """From a last axis of strings to two, of elements and of views."""
            return split(by_string @ views, 2 + len(CONTEXTS), -1).transpose(-1, -2).tanh()

        raw = torch.cat([seen(letters), seen(senses.clamp(min=0) ** 3)], -1)
        match = torch.cat([self.match(raw), raw[..., :2], raw[..., 2 + len(CONTEXTS) :][..., :2]], -1)
        focus = (self.focus(clauses).sigmoid() * present[..., None]).transpose(1, 2)
        mass = focus.sum(-1, keepdim=True)
        covered = split(focus / (mass + 0.1) @ match.flatten(2), -1, _MATCHES + 4).transpose(1, 2)
        missed = (focus @ (1 - match[..., 0])).transpose(1, 2) / 2
        gists = functional.normalize(torch.cat([focus, present[:, None]], 1) @ asked, dim=-1)
        by_string = torch.cat(
            [
                (gists @ functional.normalize(shares @ shown, dim=-1).T).clamp(min=0) ** 2,
                (answered @ shares.T).clamp(min=0)[:, None] ** 2,
                spelling.transpose(1, 2),
            ],
            1,
        )
        evidence = torch.cat([covered.flatten(2), missed, seen(by_string).transpose(1, 2).flatten(2)], -1)
        looks = self.traits(traits)
        texts = self.texts((wording @ (shares @ tokens)).transpose(0, 1).flatten(1))
        elements = self.evidence(evidence) + (looks + texts) * (1 + self.wanted(clauses[:, :1]).tanh())
        x = torch.cat([self.words(clauses) + self.found(match.amax(2)), elements], 1)
        for layer, bias in zip(self.layers, self._biases(match, pairs, absent), strict=True):
            x = layer(x, bias)
        x = self.after(x)
        head, elements = x[:, :1], x[:, clauses.shape[1] :]
        pointers = self.pointers(elements * (1 + self.gate(head)))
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
        self.token = nn.Linear(WIDTH, 2 * _SPAN_WIDTH)
        self.clause = nn.Linear(_WIDTH, 2 * _SPAN_WIDTH)
        self.echo = nn.Linear(2, _SPAN_WIDTH)
        self.near = nn.Linear(5 * _SPAN_WIDTH, _SPAN_WIDTH)
        self.far = nn.Linear(3 * _SPAN_WIDTH, _SPAN_WIDTH)
        self.scores = nn.Linear(_SPAN_WIDTH, 3)

    def forward(self, tokens: Any, head: Any, echoes: Any, answered: Any) -> Any:
        (token, key), (clause, query) = self.token(tokens).chunk(2, -1), self.clause(head).chunk(2, -1)
        x = (token + clause + key * query + 3 * self.echo(torch.stack([echoes, answered], -1))).relu()
        x = x + self.near(_shifted(x, (-2, -1, 0, 1, 2))).relu()
        return self.scores(x + self.far(_shifted(x, (-3, 0, 3))).relu())


def _shifted(x: Any, steps: tuple[int, ...]) -> Any:
    padded = functional.pad(x, (0, 0, 3, 3))
    return torch.cat([padded[:, 3 + step : step - 3 or None] for step in steps], -1)
