"""Tunes the sentence encoder, by LoRA, to put a request near the label that fulfils it."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel

from screens.runtime import Floats
from training.shipped.locator.glossary import Concept
from training.shipped.locator.labels import View
from vga_common.pins import EMBEDDER, EMBEDDER_SOURCE, PINS, pinned_file

_EPOCHS = 3
_RANK = 12
_RATE = 2e-3
_SHARPNESS = 20
_ABSENT = 0.35  # the cosine that a label must beat
_TOKENS = 20
_DISTRACTORS = 14
_CONCEPTS = 24
_WISHES = ("{}", "{}", "{}", "i want to {}", "how do i {}?", "let me {}", "please {}", "where can i {}")
_COMMANDS = ("{}", "tap {}", "open {}", "go to {}", "press the {} button", "where is {}?", "select {}")


class Batch(NamedTuple):
    requests: list[str]
    labels: list[str]
    right: list[set[str]]
    """For each request, the labels that fulfil it."""


def screen_batch(view: View, rng: random.Random) -> Batch:
    texts = [element.text.lower() for element in view.elements]
    requests, right = [], []
    for request in view.row.requests:
        if request.kind == "icon":
            inside = [i for i in view.row.icons if any(box.contains(*i.box.center) for box in request.boxes)]
            # A switch is asked for by its row's label and not by its name, so it is left to the scorer.
            labels = {icon.name for icon in inside if not icon.name.endswith((" on", " off"))}
        else:
            labels = {texts[i] for i in view.hits(request)} - {""}
        if request.kind == "absent" or (labels and request.kind != "referent"):
            requests.append(request.question)
            right.append(labels)
    targets = set().union(*right)
    others = sorted({*texts, *(icon.name for icon in view.row.icons)} - targets - {""})
    others.sort(key=lambda text: rng.random() * (20 + len(text)))
    return Batch(requests, sorted(targets) + others[:_DISTRACTORS], right)


def glossary_batches(glossary: Sequence[Concept], rng: random.Random) -> Iterator[Batch]:
    """Uses each concept once. Neighbouring concepts share a batch, since they are easiest to confuse."""
    runs = [glossary[max(i, 0) : i + 4] for i in range(-rng.randrange(4), len(glossary), 4)]
    concepts = [concept for run in rng.sample(runs, len(runs)) for concept in run]
    for start in range(0, len(concepts), _CONCEPTS):
        chosen = concepts[start : start + _CONCEPTS]
        requests, right = [], []
        for concept in chosen:
            wishes = rng.sample(concept.requests, len(concept.requests) // 3 + 1)
            asked = [
                rng.choice(_WISHES if wish[:2] not in ("i ", "i'") else ("{}",)).format(wish)
                for wish in wishes
            ]
            if rng.random() < 0.25:
                asked[-1] = rng.choice(_COMMANDS).format(rng.choice(concept.labels))
            requests += asked
            right += [set(concept.labels)] * len(asked)
        yield Batch(requests, [rng.choice(concept.labels) for concept in chosen], right)


class Encoder(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)  # Encoders that start alike can be averaged afterwards.
        self._tokenizer = Tokenizer.from_file(pinned_file(EMBEDDER, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_TOKENS)
        model = AutoModel.from_pretrained(
            EMBEDDER_SOURCE, revision=PINS[EMBEDDER_SOURCE], add_pooling_layer=False
        )
        self.model = model.requires_grad_(False).eval()
        self._names = [name for name, layer in self.model.named_modules() if isinstance(layer, nn.Linear)]
        self.adapters = nn.ModuleList(self._adapt(self.model.get_submodule(name)) for name in self._names)

    @staticmethod
    def _adapt(layer: nn.Linear) -> nn.Module:
        down, up = nn.Linear(layer.in_features, _RANK, False), nn.Linear(_RANK, layer.out_features, False)
        nn.init.zeros_(up.weight)
        adapter = nn.Sequential(down, up)
        layer.register_forward_hook(lambda _, inputs, output: output + adapter(inputs[0]))
        return adapter

    def forward(self, texts: list[str]) -> Tensor:
        """The strings run as one sequence, masked apart, so that none is padded."""
        pieces = [self._tokenizer.encode(text).ids for text in texts]
        owner = torch.tensor([i for i, ids in enumerate(pieces) for _ in ids])
        states = self.model(
            input_ids=torch.tensor([[piece for ids in pieces for piece in ids]]),
            position_ids=torch.tensor([[place for ids in pieces for place in range(len(ids))]]),
            token_type_ids=torch.zeros_like(owner)[None],
            attention_mask=(owner[:, None] == owner)[None, None],
        ).last_hidden_state[0]
        sums = torch.zeros(len(texts), states.shape[1]).index_add(0, owner, states)
        return nn.functional.normalize(sums)

    def loss(self, batch: Batch) -> Tensor:
        cosines = self(batch.requests) @ self(batch.labels).T
        logits = _SHARPNESS * nn.functional.pad(cosines, (0, 1), value=_ABSENT)
        right = torch.tensor(
            [[label in labels for label in batch.labels] + [not labels] for labels in batch.right]
        )
        return (logits.logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)).sum()

    def fit(self, views: Sequence[View], glossary: Sequence[Concept], epochs: int, rate: float) -> None:
        rng = random.Random(len(views))
        batches: list[Batch] = []
        for _ in range(epochs):
            epoch = [screen_batch(view, rng) for view in views]
            epoch += [batch for _ in range(2) for batch in glossary_batches(glossary, rng)]
            batches += [batch for batch in rng.sample(epoch, len(epoch)) if batch.requests and batch.labels]
        steps = [batches[i : i + 4] for i in range(0, len(batches), 4)]
        optimizer = torch.optim.AdamW(self.adapters.parameters(), rate, weight_decay=0.05)
        for done, step in enumerate(steps):
            optimizer.param_groups[0]["lr"] = rate * min((done + 1) / 10, 1 - done / len(steps))
            for batch in step:
                self.loss(batch).backward()
            nn.utils.clip_grad_norm_(self.adapters.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    def adapter(self) -> dict[str, Floats]:
        """Gives the LoRA factors in the form that `Embedder` takes."""
        factors = {}
        for name, (down, up) in zip(self._names, self.adapters, strict=True):
            factors[f"{name}.down"] = down.weight.detach().T.contiguous().numpy()
            factors[f"{name}.up"] = up.weight.detach().T.contiguous().numpy()
        return factors


def fit_adapters(halves: Sequence[Sequence[View]], glossary: Sequence[Concept]) -> list[dict[str, Floats]]:
    """Gives an adapter for each half of the screens, then the one to ship: their mean, tuned on both."""
    distinct = [list({view.row.image: view for view in half}.values()) for half in halves]
    encoders = [Encoder() for _ in halves]
    for encoder, views in zip(encoders, distinct, strict=True):
        encoder.fit(views, glossary, _EPOCHS, _RATE)
    merged, states = Encoder(), [encoder.adapters.state_dict() for encoder in encoders]
    merged.adapters.load_state_dict({name: sum(s[name] for s in states) / len(states) for name in states[0]})
    merged.fit([view for views in distinct for view in views], glossary, 1, _RATE / 2)
    return [encoder.adapter() for encoder in (*encoders, merged)]
